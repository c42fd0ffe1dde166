#include "api/bench/workload.h"

#include <numeric>

#include "base/random.h"
#include "data/table/stepped_rows.h"
#include "data/table/table_rows.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"

namespace shoal {

Architecture Workload::arch() const {
  Head head = config().head;
  head.outputs = std::max<Index>(1, classes);
  return Architecture::make(inputs, config().hidden, std::vector(targets, head), reach);
}

std::shared_ptr<const RowSource> Workload::rows_of(Index net) const {
  const Index lags = inputs.channels_last ? inputs.width : 1;
  const Index width = inputs.units() / lags;
  const bool has_steps = reach != Reach::row;
  std::vector<Index> places(lags > 1 ? rows : 0);
  std::iota(places.begin(), places.end(), lags - 1);
  const Index records = rows + lags - 1;
  const TableRows::Shape shape{.dense = has_steps ? 0 : width, .targets = targets, .lags = lags};
  const auto table = std::make_shared<TableRows>(shape, records, std::move(places));
  const auto steps = std::make_shared<StepArray>(has_steps ? records : 0, width);
  RandomStream random(net, Draw::bench);
  std::vector<History> histories;
  for (Index row = 0; row < records; ++row) {
    float* own = has_steps ? steps->record(row) : table->record(row);
    std::generate_n(own, width, [&] { return static_cast<float>(random.normal()); });
    float* truth = table->record(row) + shape.dense;
    for (Index t = 0; t < targets; ++t)
      truth[t] = classes > 0 ? static_cast<float>(random.bits() % classes) : own[t] * own[t + 1];
    truth[targets] = 1;
    if (has_steps) histories.push_back({0, row});
  }
  if (!has_steps) return table;
  return std::make_shared<SteppedRows>(steps, std::move(histories), table);
}

std::vector<float> Workload::start(const Architecture& arch, std::uint64_t seed) {
  return initial_weights(arch, seed, all_live(arch));
}

Fit fit_workload(Device& device, ThreadPool& pool, const Architecture& arch,
                 const OptimizerConfig& optim, const RowSource& rows, std::uint64_t seed,
                 JobControl& control) {
  const InitialWeights start(arch, seed, all_live(arch));
  Fit result = fit(device, pool,
                   {.arch = arch,
                    .optim = optim,
                    .stop = {},
                    .training = rows,
                    .seed = seed,
                    .start = {},
                    .initial = &start},
                   control);
  if (result.outcome.status != Status::completed) fail("a benchmark net did not finish");
  return result;
}

void require_cpu(const Engine& engine) {
  if (engine.gpu() != nullptr) fail_usage("this workload runs only on the CPU");
}

void require_two_cpu_threads(const Engine& engine) {
  if (engine.pool.size() < 2) fail_usage("this workload needs two threads");
  require_cpu(engine);
}

Measurement measure_training(const Workload& workload, Engine& engine) {
  const Architecture arch = workload.arch();
  const OptimizerConfig optim = workload.config().optimizer_for(arch, workload.rows);
  std::vector<std::shared_ptr<const RowSource>> rows(workload.nets);
  engine.pool.for_each(workload.nets, [&](Index net) { rows[net] = workload.rows_of(net); });

  Measurement result{.subject = fmt::format("{} {}, {} rows each, {} of {}",
                                            count_of(workload.nets, "net"), format_shape(arch),
                                            workload.rows, count_of(optim.epochs, "epoch"),
                                            kOptimizers[optim.optimizer])};
  const auto train_all = [&] {
    Meter meter;
    JobControl control{meter};
    engine.pool.for_each(workload.nets, [&](Index net) {
      fit_workload(engine.device, engine.pool, arch, optim, *rows[net], net, control);
    });
    result.operations = 2 * static_cast<double>(control.work);
  };
  // A peer is timed with its rows already on the card.
  std::vector<std::shared_ptr<const void>> held;
  held.reserve(rows.size());
  for (const auto& own : rows) held.push_back(engine.device.hold(arch, *own));
  result.seconds = median_seconds(train_all);
  if (engine.gpu() != nullptr) {
    held.clear();
    const double seconds = seconds_of(train_all);
    result.details = fmt::format("Including the upload of the rows, it takes {:.4f} s\n", seconds);
    result.figures["seconds_with_upload"] = seconds;
  }
  return result;
}

double peak_rate(ThreadPool& pool) {
  constexpr Index kRounds = 3'000'000;
  std::vector<double> operations(pool.size());
  // Whatever disturbs a round would lower the peak, and so flatter the workloads.
  double seconds = HUGE_VAL;
  for (int round = 0; round < 3 * kBenchRounds; ++round) {
    seconds = std::min(seconds, seconds_of([&] {
                         pool.for_each(pool.size(), [&](Index i) {
                           operations[i] = CpuOps::best().run_at_peak(kRounds);
                         });
                       }));
  }
  return operations.front() * pool.size() / seconds;
}

}  // namespace shoal
