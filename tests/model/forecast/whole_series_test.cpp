// The steps that are run for a whole series, which must stay linear in its length.

#include <numeric>

#include <gtest/gtest.h>

#include "backend/cpu/cpu_device.h"
#include "backend/forwarding_device.h"
#include "model/forecast/forecaster.h"
#include "model/members/window_net.h"
#include "nn/net_spec.h"
#include "nn/ops/route.h"
#include "train/train_config.h"

namespace shoal::test {
namespace {

/// Counts the steps of all nets, and runs none.
class StepCounter final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange range, std::span<float> /*outputs*/) override {
    std::vector<Index> rows(range.size());
    std::iota(rows.begin(), rows.end(), range.begin);
    Route route;
    route.lay(range.source, rows, {});
    const Index nets = std::ssize(weights) / arch.weights();
    steps += nets * route.steps;
    std::vector<double> losses(nets, 1);
    return losses;
  }
  std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                               const SearchSetup& setup) override {
    return host_population(*this, arch, setup);
  }

  Index steps = 0;
};

TEST(WholeSeries, IsRunOnceForAllOriginsAndOnceForEachCandidateOfASampledBatch) {
  constexpr Index kSteps = 5000;
  Schema schema;
  schema.targets = {{"y"}};
  schema.horizon = 100;
  Series series{"", Calendar::common({}, false), kSteps};
  series.ticks.resize(kSteps + schema.horizon);
  std::vector<double>& values = series.targets.emplace_back();
  for (Index step = 0; step < series.steps(); ++step) values.push_back(std::sin(step));
  const TargetHistory past(series, 0, 1);
  const WindowSpec window{.lags = 2, .steps = 1, .reach = Reach::series};
  const SeriesTransform transform;
  const auto net =
      std::make_shared<WindowNet>(schema, transform, window, parse_net("gru:2"), Loss::mae);
  const WindowEncoder encoder(schema, transform, window);
  const Architecture arch = net->arch(schema, transform);
  net->runs.resize(1);
  net->weights.resize(arch.weights());
  const Ensemble ensemble{.members = {net}};
  const auto scale = SeriesScale::measure(schema, past, transform, kSteps);

  ThreadPool pool(1);
  CpuDevice cpu(pool);
  StepCounter counter(cpu);

  Forecaster(counter, schema, past, Forecaster::Parts::alone(ensemble, scale))
      .for_each({2, kSteps - 1}, schema.horizon, {}, [](Index, std::span<const double>) {});
  EXPECT_EQ(std::exchange(counter.steps, 0), kSteps);

  const ScaledSeries scaled(schema, past, transform, *scale);
  Windows windows(encoder, {});
  windows.add(scaled, {2, kSteps - 2}, kSteps);
  const std::vector<bool> live = windows.live_inputs();
  Meter meter;
  JobControl control{meter};
  fit(counter, pool,
      {.arch = arch,
       .optim = {.optimizer = Optimizer::ga, .epochs = 1, .batch = 500, .population = 10},
       .stop = {},
       .training = windows,
       .start = net->weights,
       .live_inputs = &live},
      control);
  EXPECT_GT(counter.steps, 9 * kSteps);
  EXPECT_LE(counter.steps, 12 * kSteps);
}

}  // namespace
}  // namespace shoal::test
