#include "shoal/bench.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "api/job.h"
#include "base/random.h"
#include "plan/net_spec.h"

namespace shoal {
namespace {

struct Workload {
  Index nets;
  Index rows;
  Index inputs;
  Index targets;
  std::string_view hidden;
  std::string_view optimizer;
  std::string_view batch;
  std::string_view epochs;
};

constexpr Names<std::size_t, 4> kNames{"workload", {"fleet", "fleet-odd", "fleet-tiny", "single"}};
constexpr std::array<Workload, 4> kWorkloads{{
    {500, 2048, 24, 1, "32:tanh,32:tanh", "adam", "64", "5"},
    {500, 2048, 23, 3, "37:tanh,19:tanh", "adam", "50", "5"},
    {500, 2048, 4, 1, "4:tanh", "adam", "64", "5"},
    {1, 100'000, 10, 1, "50:tanh", "rprop", "0", "20"},
}};

/// Normal inputs, with products of neighbouring ones as the targets.
TableRows random_rows(const Workload& workload, Index net) {
  TableRows rows({.dense = workload.inputs, .targets = workload.targets}, workload.rows);
  RandomStream random(net, Draw::bench);
  for (Index row = 0; row < workload.rows; ++row) {
    float* record = rows.record(row);
    std::generate_n(record, workload.inputs, [&] { return static_cast<float>(random.normal()); });
    for (Index t = 0; t < workload.targets; ++t)
      record[workload.inputs + t] = record[t] * record[t + 1];
    record[workload.inputs + workload.targets] = 1;
  }
  return rows;
}

/// The median time of `work` after a warm-up.
template <class Work>
double median_seconds(const Work& work) {
  std::array<double, 7> times{};
  work();
  for (double& time : times) {
    const Stopwatch watch;
    work();
    time = watch.seconds();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Operations a second, with every thread doing nothing but multiply-adds.
double peak_rate(ThreadPool& pool) {
  constexpr Index kRounds = 10'000'000;
  std::vector<double> operations(pool.size());
  const double seconds = median_seconds([&] {
    pool.for_each(pool.size(),
                  [&](Index i) { operations[i] = CpuOps::best().run_at_peak(kRounds); });
  });
  return operations.front() * pool.size() / seconds;
}

}  // namespace

Report bench(std::string_view name, const Options& options) {
  const Workload& workload = kWorkloads.at(kNames.parse(name));
  const Settings settings(options.values());
  const auto output = checked_result(settings, {});
  Engine engine(settings);

  const Options training{{"net", workload.hidden},
                         {"optimizer", workload.optimizer},
                         {"batch", workload.batch},
                         {"epochs", workload.epochs}};
  const Method method = Settings(training.values()).method(Task::regression);
  const Plan plan =
      Plan::make(workload.inputs, method.hidden, std::vector(workload.targets, method.head));
  const Recipe recipe = method.recipe_for(plan, workload.rows);
  std::vector<std::optional<TableRows>> rows(workload.nets);
  engine.pool.for_each(workload.nets, [&](Index net) { rows[net] = random_rows(workload, net); });

  double operations = 0;
  const double seconds = median_seconds([&] {
    Meter meter;
    JobControl control{meter};
    engine.pool.for_each(workload.nets, [&](Index net) {
      const auto seed = static_cast<std::uint64_t>(net);
      const auto start = initial_weights(plan, seed, rows[net]->live_inputs());
      const FitTask task{.plan = plan,
                         .recipe = recipe,
                         .stop = {},
                         .training = *rows[net],
                         .seed = seed,
                         .start = start};
      if (fit(engine.device, engine.pool, task, control).outcome.status != Status::completed)
        fail("a net of the workload did not finish");
    });
    operations = 2 * static_cast<double>(control.work);
  });

  const double gflops = operations / seconds / 1e9;
  const double peak = peak_rate(engine.pool) / 1e9;
  Json json{{"workload", name},
            {"seconds", seconds},
            {"gflops", gflops},
            {"peak_gflops", peak},
            {"device", engine.device.name()},
            {"threads", engine.pool.size()}};
  std::string text = fmt::format(
      "{}: {} {}, {} rows each, {} epochs of {}\n{:.4f} s, {:.1f} GFLOP/s: {:.0f}% of the peak of "
      "{} on {}\n",
      name, count_of(workload.nets, "net"), format_shape(plan), workload.rows, workload.epochs,
      workload.optimizer, seconds, gflops, 100 * gflops / peak,
      count_of(engine.pool.size(), "thread"), engine.device.name());
  return deliver(Internals::report({[=] { return text; }, [=] { return json; }, {}}), settings,
                 output);
}

}  // namespace shoal
