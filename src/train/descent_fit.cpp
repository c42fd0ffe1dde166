// Training by a second-order method. An epoch is one of its steps.

#include "optim/descent.h"
#include "train/early_stopping.h"
#include "train/penalised_loss.h"

namespace shoal {
namespace {

/// The loss on all the training rows, with any weight decay as an L2 penalty.
PenalisedLoss training_loss(const EarlyStopping& stopping) {
  const FitTask& task = stopping.task();
  std::vector<float> decay(task.arch.weights(), task.optim.weight_decay);
  for (const Index weight : task.arch.held) decay[weight] = 0;
  return {stopping.device(),
          task.arch,
          task.training,
          {std::move(decay), std::vector<float>(task.arch.weights())},
          [&](Index work) { stopping.count(task.training.size(), work); }};
}

/// From a random start, Levenberg-Marquardt's first long steps often end in a poor
/// minimum. A few cheap steps of rprop find a better place to begin.
std::vector<float> warmed_start(const EarlyStopping& stopping) {
  const FitTask& task = stopping.task();
  constexpr Index kWarmSteps = 30;
  if (task.optim.optimizer != Optimizer::lm || task.start_is_trained || !task.state().empty())
    return {task.start.begin(), task.start.end()};
  const OptimizerConfig optim{.optimizer = Optimizer::rprop,
                              .epochs = kWarmSteps,
                              .rate = 0.01F,
                              .weight_decay = task.optim.weight_decay};
  const auto session =
      stopping.device().session(task.arch, optim, task.training, {optim, task.start, task.seed});
  for (Index step = 0; step < optim.epochs; ++step) {
    session->advance(1);
    stopping.count(task.training.size(), task.arch.training_work());
  }
  return session->weights()->read();
}

}  // namespace

Fit fit_by_descent(EarlyStopping& stopping) {
  PenalisedLoss objective = training_loss(stopping);
  const auto descent = make_descent(stopping.task().optim, objective, warmed_start(stopping));
  stopping.restore(*descent);
  std::optional<Status> end;
  while (!end) {
    stopping.begin_epoch();
    const bool moved = std::isfinite(descent->loss()) && descent->step();
    const double loss = descent->loss() - objective.penalty(descent->weights());
    const Snapshot weights = stopping.snapshot(descent->weights());
    const double monitored = stopping.evaluate(weights, loss);
    if (!std::isfinite(loss + monitored)) return stopping.finish(Status::diverged, {});
    end = stopping.end_epoch(*weights, loss, monitored);
    if (!end) end = moved ? stopping.checkpoint(*descent) : Status::stopped_early;
  }
  return stopping.finish(*end, stopping.snapshot(descent->weights()));
}

}  // namespace shoal
