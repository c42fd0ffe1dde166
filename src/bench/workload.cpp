#include "bench/workload.h"

#include "base/random.h"
#include "plan/initial_weights.h"
#include "plan/net_spec.h"

namespace shoal {
namespace {

/// The median time of `work` after a warm-up.
template <class Work>
double median_seconds(const Work& work) {
  std::vector<double> times(kBenchRounds);
  work();
  for (double& time : times) time = seconds_of(work);
  return median_of(times);
}

}  // namespace

Plan Workload::plan() const {
  Head head = method().head;
  head.outputs = std::max<Index>(1, classes);
  return Plan::make(inputs, method().hidden, std::vector(targets, head));
}

TableRows Workload::rows_of(Index net) const {
  const Index width = inputs.units();
  TableRows table({.dense = width, .targets = targets}, rows);
  RandomStream random(net, Draw::bench);
  for (Index row = 0; row < rows; ++row) {
    float* record = table.record(row);
    std::generate_n(record, width, [&] { return static_cast<float>(random.normal()); });
    for (Index t = 0; t < targets; ++t)
      record[width + t] =
          classes > 0 ? static_cast<float>(random.bits() % classes) : record[t] * record[t + 1];
    record[width + targets] = 1;
  }
  return table;
}

Fit fit_workload(Device& device, ThreadPool& pool, const Plan& plan, const Recipe& recipe,
                 const TableRows& rows, std::uint64_t seed, JobControl& control) {
  const auto start = initial_weights(plan, seed, rows.live_inputs());
  Fit result = fit(
      device, pool,
      {.plan = plan, .recipe = recipe, .stop = {}, .training = rows, .seed = seed, .start = start},
      control);
  if (result.outcome.status != Status::completed) fail("a net of the workload did not finish");
  return result;
}

Measurement measure_training(const Workload& workload, Engine& engine) {
  const Plan plan = workload.plan();
  const Recipe recipe = workload.method().recipe_for(plan, workload.rows);
  std::vector<std::optional<TableRows>> rows(workload.nets);
  engine.pool.for_each(workload.nets, [&](Index net) { rows[net] = workload.rows_of(net); });

  Measurement result{.subject = fmt::format("{} {}, {} rows each, {} of {}",
                                            count_of(workload.nets, "net"), format_shape(plan),
                                            workload.rows, count_of(recipe.epochs, "epoch"),
                                            kOptimizers[recipe.optimizer])};
  const auto train_all = [&] {
    Meter meter;
    JobControl control{meter};
    engine.pool.for_each(workload.nets, [&](Index net) {
      fit_workload(engine.device, engine.pool, plan, recipe, *rows[net], net, control);
    });
    result.operations = 2 * static_cast<double>(control.work);
  };
  // A peer is timed with its rows already on the card.
  std::vector<std::shared_ptr<const void>> held;
  held.reserve(rows.size());
  for (const auto& own : rows) held.push_back(engine.device.hold(plan, *own));
  result.seconds = median_seconds(train_all);
  if (engine.gpu() != nullptr) {
    held.clear();
    const double seconds = seconds_of(train_all);
    result.details = fmt::format("With the rows' upload it takes {:.4f} s\n", seconds);
    result.figures["seconds_with_upload"] = seconds;
  }
  return result;
}

double peak_rate(ThreadPool& pool) {
  constexpr Index kRounds = 10'000'000;
  std::vector<double> operations(pool.size());
  const double seconds = median_seconds([&] {
    pool.for_each(pool.size(),
                  [&](Index i) { operations[i] = CpuOps::best().run_at_peak(kRounds); });
  });
  return operations.front() * pool.size() / seconds;
}

}  // namespace shoal
