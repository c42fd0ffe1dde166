#include "crew/work.h"

namespace shoal {

double step_work_of(const FitTask& task) {
  const Plan& plan = task.plan;
  const Optimizer optimizer = task.recipe.optimizer;
  Index row_work = is_population(optimizer) ? plan.forward_work() : plan.training_work();
  if (optimizer == Optimizer::lm) row_work += plan.outputs() * plan.weights() * plan.weights() / 2;
  return static_cast<double>(task.recipe.batch_rows(task.training.size()) *
                             task.training.steps_per_row()) *
         static_cast<double>(row_work);
}

double work_of(const FitTask& task) {
  const Recipe& recipe = task.recipe;
  const Index rows = task.training.size();
  const double steps = is_population(recipe.optimizer)
                           ? static_cast<double>(recipe.population)
                           : static_cast<double>(recipe.epoch_rows(rows)) /
                                 static_cast<double>(recipe.batch_rows(rows));
  return 1 + static_cast<double>(recipe.epochs) * steps * step_work_of(task);
}

}  // namespace shoal
