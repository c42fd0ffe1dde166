#include "train/dist/load.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

#include "backend/cpu/workspace.h"
#include "base/hash.h"
#include "base/system.h"
#include "data/table/table_rows.h"

namespace shoal {
namespace {

/// The number of inputs counts only roughly, since it varies with the data.
std::uint64_t shape_of(const Architecture& arch) {
  const auto hashed = [](std::uint64_t seed, auto... values) {
    return hash_values(std::array{static_cast<Index>(values)...}, seed);
  };
  std::uint64_t hash =
      hashed(0, std::bit_width(static_cast<std::uint64_t>(arch.inputs())), arch.heads.front().loss);
  for (const LayerConfig& layer : arch.layers)
    hash = hashed(hash, layer.kind, layer.outputs, layer.activation.kind);
  return hash;
}

}  // namespace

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
  *this += {.work = own,
            .row_steps = own / real(arch.training_work()),
            .step_work = real(step_rows) * row_work / (1 + depth / 100),
            .shape = shape_of(arch),
            .shape_work = own};
}

Load& Load::operator+=(const Load& other) {
  work += other.work;
  row_steps += other.row_steps;
  step_work += other.step_work;
  if (other.shape_work > shape_work)
    std::tie(shape, shape_work) = std::tie(other.shape, other.shape_work);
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

}  // namespace shoal
