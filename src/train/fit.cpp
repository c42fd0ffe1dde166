#include "train/fit.h"

#include <algorithm>

#include "train/early_stopping.h"

namespace shoal {
namespace {

/// A swarm's start lies within its bounds, since it competes with the particles.
std::vector<float> bounded_start(const FitTask& task) {
  std::vector<float> start = task.start_weights();
  const float bound = task.optim.solver.max_position;
  for (Index i = 0; i < std::ssize(start) && task.optim.optimizer == Optimizer::pso; ++i) {
    if (bound > 0 && !std::ranges::binary_search(task.arch.held, i))
      start[i] = std::clamp(start[i], -bound, bound);
  }
  return start;
}

Fit fit_from_start(Device& device, ThreadPool& pool, const FitTask& task, JobControl& control) {
  std::vector<std::shared_ptr<const void>> held;
  for (const RowSource* rows : {&task.training, task.validation, task.watched}) {
    if (rows != nullptr) held.push_back(device.hold(task.arch, *rows));
  }
  EarlyStopping stopping(device, task, control);
  const OptimizerConfig& optim = task.optim;
  if (optim.epochs == 0) return stopping.finish(Status::completed, stopping.start());
  if (is_update_rule(optim.optimizer)) return fit_by_steps(stopping);
  if (!is_population(optim.optimizer)) return fit_by_descent(stopping);
  return optim.async ? fit_by_async_swarm(stopping, pool) : fit_by_population(stopping, pool);
}

}  // namespace

Fit fit(Device& device, ThreadPool& pool, const FitTask& task, JobControl& control) {
  if (control.halt() && !task.start_is_trained && task.state().empty()) return {};
  if (is_update_rule(task.optim.optimizer) && task.optim.epochs > 0)
    return fit_from_start(device, pool, task, control);
  const std::vector<float> start = bounded_start(task);
  FitTask bounded = task;
  bounded.start = start;
  bounded.initial = nullptr;
  return fit_from_start(device, pool, bounded, control);
}

}  // namespace shoal
