// Training by a second-order method. An epoch is one of its steps.

#include "optim/descent.h"
#include "train/early_stopping.h"

namespace shoal {
namespace {

/// The loss on all the training rows, with any weight decay as an L2 penalty.
class TrainingLoss final : public Objective {
 public:
  explicit TrainingLoss(const EarlyStopping& stopping)
      : stopping_(stopping),
        arch_(stopping.task().arch),
        rows_(stopping.task().training),
        decay_(arch_.weights(), stopping.task().optim.weight_decay) {
    for (const Index weight : arch_.held) decay_[weight] = 0;
  }

  double loss(std::span<const float> weights) override {
    stopping_.count(rows_.size(), arch_.forward_work());
    return stopping_.device().evaluate(arch_, weights, rows_, {}).front() + penalty(weights);
  }

  double gradient(std::span<const float> weights, std::span<float> gradient) override {
    stopping_.count(rows_.size(), arch_.training_work());
    const double loss = stopping_.device().gradient(arch_, weights, rows_, gradient);
    for (std::size_t i = 0; i < decay_.size(); ++i) gradient[i] += decay_[i] * weights[i];
    return loss + penalty(weights);
  }

  void curvature(std::span<const float> weights, std::span<double> matrix) override {
    const Index count = arch_.weights();
    stopping_.count(rows_.size(), arch_.outputs() * count * (count + 1) / 2);
    stopping_.device().curvature(arch_, weights, rows_, matrix);
    for (Index i = 0; i < count; ++i) matrix[i * count + i] += decay_[i];
  }

  [[nodiscard]] double penalty(std::span<const float> weights) const {
    double sum = 0;
    for (std::size_t i = 0; i < decay_.size(); ++i)
      sum += 0.5 * decay_[i] * weights[i] * weights[i];
    return sum;
  }

 private:
  const EarlyStopping& stopping_;
  const Architecture& arch_;
  const RowSource& rows_;
  std::vector<float> decay_;
};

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
  TrainingLoss objective(stopping);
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
