#include "train/dist/load.h"

namespace shoal {

void Load::add(const Architecture& arch, const OptimizerConfig& optim, Index rows, double row_steps,
               double nets) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double row_work = nets * real(std::max<Index>(1, optim.population / 3)) *
                          real(arch.training_work()) * row_steps;
  // A GPU finds curvatures one net at a time.
  const Index step_rows = optim.optimizer == Optimizer::lm ? 0 : optim.batch_rows(rows);
  // Steps in time wait for one another, up to a chunk's length. Some hundred cost a launch's time.
  double depth = 0;
  for (const LayerConfig& layer : arch.layers) {
    const double steps = arch.reach == Reach::series ? real(step_rows) : row_steps;
    depth += std::min(real(layer.cell_steps()) * steps, 1000.0);
  }
  work += real(optim.epoch_rows(rows)) * real(optim.epochs) * row_work;
  step_work += real(step_rows) * row_work / (1 + depth / 100);
}

bool Load::repays_a_card(int threads) const {
  // A driver and a first build of the kernels take seconds, and each launch some microseconds.
  constexpr double kCoreRate = 2e10;
  constexpr double kLeastSeconds = 3;
  constexpr double kLeastStepSeconds = 2e-4;
  const double rate = kCoreRate * threads;
  return work >= kLeastSeconds * rate && step_work >= kLeastStepSeconds * rate;
}

}  // namespace shoal
