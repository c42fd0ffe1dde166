#include "shoal/bench.h"

#include "api/bench/catalogue.h"
#include "api/internals.h"
#include "api/output.h"

namespace shoal {

std::span<const std::string_view> bench_workloads() {
  return workload_names();
}

Report bench(std::string_view name, const Options& options) {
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
  return deliver(ready_report(std::move(text), std::move(json), {}), settings, output);
}

}  // namespace shoal
