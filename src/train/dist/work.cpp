#include "train/dist/work.h"

namespace shoal {

double step_work_of(const FitTask& task) {
  const Architecture& arch = task.arch;
  const Optimizer optimizer = task.optim.optimizer;
  Index row_work = is_population(optimizer) ? arch.forward_work() : arch.training_work();
  if (optimizer == Optimizer::lm) row_work += arch.outputs() * arch.weights() * arch.weights() / 2;
  return static_cast<double>(task.optim.batch_rows(task.training.size()) *
                             task.training.steps_per_row()) *
         static_cast<double>(row_work);
}

double work_of(const FitTask& task) {
  const OptimizerConfig& optim = task.optim;
  const Index rows = task.training.size();
  const double steps = is_population(optim.optimizer)
                           ? static_cast<double>(optim.population)
                           : static_cast<double>(optim.epoch_rows(rows)) /
                                 static_cast<double>(optim.batch_rows(rows));
  return 1 + static_cast<double>(optim.epochs) * steps * step_work_of(task);
}

}  // namespace shoal
