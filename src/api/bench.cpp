#include "shoal/bench.h"

#include <array>
#include <span>
#include <string_view>

#include "api/bench/workload.h"
#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/output.h"
#include "base/background.h"

namespace shoal {
namespace {

constexpr Names<std::size_t, 15> kWorkloads{
    "workload",
    {"fleet", "fleet-odd", "fleet-tiny", "single", "swarm", "swarm-async", "conv", "series",
     "series-fleet", "series-swarm", "ctc-letters", "ctc-words", "ctc-long", "single-async",
     "fleet-uneven"}};

constexpr const char* kConvNet = "conv:16:3x3:padding=1,maxpool:2,conv:32:3x3:padding=1,maxpool:2";

/// Throws a UsageError if `name` is no workload's.
Measurement measure_workload(std::string_view name, Engine& engine) {
  const auto steps = [](const char* net, const char* optimizer, const char* batch,
                        const char* epochs) {
    return Options{{"net", net}, {"optimizer", optimizer}, {"batch", batch}, {"epochs", epochs}};
  };
  const std::array<std::pair<decltype(&measure_training), Workload>, 15> workloads{{
      {measure_training, {500, 2048, {24}, 1, steps("32:tanh,32:tanh", "adam", "64", "5")}},
      {measure_training, {500, 2048, {23}, 3, steps("37:tanh,19:tanh", "adam", "50", "5")}},
      {measure_training, {500, 2048, {4}, 1, steps("4:tanh", "adam", "64", "5")}},
      {measure_training, {1, 100'000, {10}, 1, steps("50:tanh", "rprop", "0", "20")}},
      {measure_swarm,
       {1, 10'000, {10}, 1, steps("50:tanh", "pso", "0", "5").set("population", 256)}},
      {measure_async,
       {1, 10'000, {4}, 1, steps("16:tanh", "pso", "0", "300").set("population", 32)}},
      {measure_training, {1, 8192, {1, 28, 28, 2}, 1, steps(kConvNet, "adam", "64", "1"), 10}},
      {measure_series,
       {1, 50'000, {100}, 1, steps("lstm:32", "adam", "0", "500"), 0, Reach::series}},
      {measure_training, {500, 512, {4, 1, 48, 1, true}, 1, steps("lstm:16", "adam", "64", "1")}},
      {measure_swarm,
       {1,
        10'000,
        {100},
        1,
        steps("lstm:16", "pso", "0", "1").set("population", 1024),
        0,
        Reach::series}},
      {measure_ctc, {1, 64, {28, 1, 150, 1, true}, 40, {}}},
      {measure_ctc, {1, 64, {5000, 1, 150, 1, true}, 20, {}}},
      {measure_ctc, {1, 16, {32, 1, 1500, 1, true}, 300, {}}},
      {measure_async_net, {1, 50'000, {10}, 4, steps("64:tanh,64:tanh", "adam", "512", "20")}},
      {measure_uneven, {100, 1024, {24}, 1, steps("32:tanh,32:tanh", "adam", "64", "10")}},
  }};
  const auto& [measure, workload] = workloads.at(kWorkloads.parse(name));
  return measure(workload, engine);
}

}  // namespace

std::span<const std::string_view> bench_workloads() {
  return kWorkloads.spellings;
}

Report bench(std::string_view name, const Options& options) {
  join_background_at_exit();
  check_options("bench", options);
  const Settings settings(options.values());
  const auto output = checked_result(settings, {});
  Engine engine(settings.devices);
  const Measurement result = measure_workload(name, engine);

  const double gflops = result.operations / result.seconds / 1e9;
  const double peak =
      (engine.gpu() != nullptr ? engine.gpu()->peak_rate : peak_rate(engine.pool)) / 1e9;
  Json json{
      {"workload", name},    {"seconds", result.seconds},      {"gflops", gflops},
      {"peak_gflops", peak}, {"device", engine.device.name()}, {"threads", engine.pool.size()}};
  json.update(result.figures);
  std::string where = engine.device.name();
  if (engine.gpu() == nullptr) where = count_of(engine.pool.size(), "thread") + " on " + where;
  const std::string share =
      peak > 0 ? fmt::format(": {:.0f}% of the peak of", 100 * gflops / peak) : " on";
  std::string text = fmt::format("{}: {}\n{:.4f} s, {:.1f} GFLOP/s{} {}\n{}", name, result.subject,
                                 result.seconds, gflops, share, where, result.details);
  return deliver(ready_report(std::move(text), std::move(json), engine.warnings()), settings,
                 output);
}

}  // namespace shoal
