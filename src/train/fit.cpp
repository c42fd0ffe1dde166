#include "train/fit.h"

#include "train/referee.h"

namespace shoal {

Fit fit(Device& device, ThreadPool& pool, const FitTask& task, JobControl& control) {
  if (control.halt() && !task.start_is_trained) return {};
  Referee referee(device, task, control);
  const Recipe& recipe = task.recipe;
  if (recipe.epochs == 0) return referee.finish(Status::completed, task.start);
  if (is_update_rule(recipe.optimizer)) return fit_by_steps(referee);
  if (!is_population(recipe.optimizer)) return fit_by_descent(referee);
  return recipe.async ? fit_by_async_swarm(referee, pool) : fit_by_population(referee, pool);
}

}  // namespace shoal
