#include "train/dist/load.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/workspace.h"
#include "base/system.h"
#include "data/table/table_rows.h"

namespace shoal {

void Load::add(const Architecture& arch, const OptimizerConfig& optim, Index rows,
               double steps_a_row, double nets) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double row_work = nets * real(std::max<Index>(1, optim.population / 3)) *
                          real(arch.training_work()) * steps_a_row;
  // A GPU finds curvatures one net at a time.
  const Index step_rows = optim.optimizer == Optimizer::lm ? 0 : optim.batch_rows(rows);
  // Steps in time wait for one another, up to a chunk's length. Some hundred cost a launch's time.
  double depth = 0;
  for (const LayerConfig& layer : arch.layers) {
    const double steps = arch.reach == Reach::series ? real(step_rows) : steps_a_row;
    depth += std::min(real(layer.cell_steps()) * steps, 1000.0);
  }
  const double own = real(optim.epoch_rows(rows)) * real(optim.epochs) * row_work;
  work += own;
  row_steps += own / real(arch.training_work());
  step_work += real(step_rows) * row_work / (1 + depth / 100);
}

Load& Load::operator+=(const Load& other) {
  work += other.work;
  row_steps += other.row_steps;
  step_work += other.step_work;
  return *this;
}

double Load::measure_cpu_rate(ThreadPool& pool) const {
  constexpr Index kRows = 128;
  constexpr double kSeconds = 0.003;
  // Two square layers take five multiply-adds for each weight of one.
  const Index width = std::llround(std::clamp(std::sqrt(work / row_steps / 5), 2.0, 128.0));
  const Architecture arch = Architecture::make(width, std::vector(2, LayerSpec{width}), {Head{}});
  const std::vector<float> weights(arch.weights());
  const TableRows rows({.dense = width, .targets = 1}, kRows);
  std::fill_n(rows.record(0), kRows * arch.fields(), 1.0F);
  std::vector<double> rates(pool.size());
  pool.for_each(pool.size(), [&](Index thread) {
    const CpuOps& ops = CpuOps::best();
    Workspace space(ops, arch, kRows);
    std::vector<float> gradient(weights.size());
    double turns = 0;
    const Stopwatch watch;
    for (; watch.seconds() < kSeconds; ++turns) {
      RowOrder order(nullptr, kRows);
      space.backprop({.weights = weights.data(), .gradient = gradient.data()}, rows, order, 0,
                     kRows, 1);
    }
    rates[thread] = turns * kRows * static_cast<double>(arch.training_work()) / watch.seconds();
  });
  return std::reduce(rates.begin(), rates.end());
}

bool Load::repays_a_card(int threads, const std::function<double()>& cpu_rate,
                         double start_seconds) const {
  // Meanwhile the driver and the compiler take a core from the job. The card must then have enough
  // left to do, or a job that ends a little early would wait for it.
  const double least_seconds = 1.25 * start_seconds * (1 + 1.0 / threads);
  constexpr double kSlowestCore = 5e8;
  if (work < least_seconds * kSlowestCore * threads) return false;
  // A step on a card takes some launches, or one work-group's time, however little it has to do.
  constexpr double kLeastStepSeconds = 1e-4;
  const double rate = cpu_rate();
  return work >= least_seconds * rate && step_work >= kLeastStepSeconds * rate;
}

}  // namespace shoal
