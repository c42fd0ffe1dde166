#include <cmath>
#include <numeric>

#include "api/internals.h"
#include "backend/cpu/records.h"
#include "backend/gpu/nets/runner.h"
#include "data/series/mixing_rows.h"
#include "data/series/windows.h"
#include "data/table/binned_rows.h"
#include "data/table/dataset.h"
#include "data/table/infer_schema.h"
#include "support/gpu_nets.h"

namespace shoal::test {
namespace {

/// Holds the rows that a card makes against those of the host.
class GpuRowRecipes : public EveryGpuDevice {
 protected:
  /// Both as they are held, and as they are streamed in an epoch's order.
  testing::AssertionResult makes_as_the_host(const RowSource& source, Index fields,
                                             double tolerance) {
    if (!source.recipe()) return testing::AssertionFailure() << "it has no recipe";
    const Index pitch = round_up(fields, 4);
    for (const bool streams : {false, true}) {
      GpuLimits own = limits(Path::fused);
      if (streams) own.held_rows = own.scratch = 0;
      Stores stores(gpu(), own, 1);
      const auto held = stores.rows.hold(source, fields, pool);
      stores.rows.catch_up();
      const order::Part part = stores.rows.part({&source, fields, streams, 5, 2}, 0, source.size());
      stores.rows.send();
      const std::vector<float> found =
          from_gpu(*gpu(), (streams ? stores.rows.streamed() : stores.rows.held()) + part.records,
                   source.size() * pitch);
      std::vector<float> expected(found.size());
      const Permutation order(source.size(), 5, 2);
      write_records(source, pitch, streams ? &order : nullptr, 0, source.size(), expected.data());
      for (Index i = 0; i < std::ssize(found); ++i) {
        if (std::isnan(expected[i])
                ? std::isnan(found[i])
                : std::abs(found[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i])))
          continue;
        return testing::AssertionFailure()
               << "field " << i % pitch << " of row " << i / pitch << " is " << found[i] << ", not "
               << expected[i] << (streams ? ", when streamed" : "");
      }
    }
    return testing::AssertionSuccess();
  }

  std::vector<float> noise(Index count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.normal());
    return values;
  }

  /// On two series, of which the second has weights and a hole.
  testing::AssertionResult makes_windows(const SeriesTransform& transform, const WindowSpec& spec,
                                         Loss loss, bool favours_recent) {
    Schema schema;
    schema.horizon = 5;
    schema.targets.emplace_back();
    for (const Timing timing : {Timing::past, Timing::known, Timing::fixed})
      schema.features.emplace_back().timing = timing;
    const WindowEncoder encoder(schema, transform, spec);
    Windows windows(encoder, {loss}, favours_recent);
    std::array<ScaledSeries, 2> all;
    for (ScaledSeries& series : all) {
      const Index steps = spec.lags + 4;
      series.values = series.truths = noise(steps);
      series.deviation = 1.5F;
      series.waves = noise(2 * steps * std::ssize(transform.periods));
      for (int i = 0; i < 3; ++i) series.channels.push_back(noise(steps + schema.horizon));
      if (&series == &all.back()) {
        series.steady = true;
        series.truths[steps - 2] = NAN;
        for (const float value : noise(steps)) series.weights.push_back(std::abs(value));
      }
      windows.add(series, Origins::spread(spec.least_steps(transform.season), steps + 1, 6), steps);
    }
    return makes_as_the_host(windows, encoder.inputs() + schema.horizon + 1, 1e-5);
  }

  testing::AssertionResult makes_mixing_rows(const std::vector<double>& values, Index season,
                                             std::initializer_list<Index> origins) {
    MixingExamples examples;
    const MixingExamples::History history = examples.add_history(values, season);
    for (const Index origin : origins) {
      examples.begin_origin(history, origin);
      examples.add_row(0, noise(2), values.back(), 0.5);
      examples.add_row(season + 2, noise(2));
    }
    constexpr Index kFields = MixingRows::kUsualInputs + 2 + PlainForecasts::kCount + 2;
    // The rows hold small errors in units of small changes, so rounding shows.
    return makes_as_the_host(MixingRows(examples, MixingRows::Purpose::training), kFields, 2e-3);
  }

  std::vector<double> seasonal(Index steps, Index season, double level, double size) {
    std::vector<double> values;
    values.reserve(steps);
    for (Index step = 0; step < steps; ++step)
      values.push_back(level + size * (std::sin(step % season) + 0.01 * static_cast<double>(step) +
                                       random.normal()));
    return values;
  }

  RandomStream random{1, Draw::bench};
};
SHOAL_ON_EVERY_GPU(GpuRowRecipes);

TEST_P(GpuRowRecipes, SmallWindowsAreTheHosts) {
  EXPECT_TRUE(makes_windows({.season = 2, .periods = {7}}, {6, 5, Anchor::slow}, Loss::mse, true));
}

TEST_P(GpuRowRecipes, WindowsAreTheHostsWithEveryAnchor) {
  for (int anchor = 0; anchor < kAnchors; ++anchor) {
    for (const auto& [season, lags] : {std::pair<Index, Index>{1, 9}, {3, 3}, {3, 23}, {7, 14}}) {
      EXPECT_TRUE(makes_windows({.season = season},
                                {lags, 1 + lags % 7, static_cast<Anchor>(anchor), lags > 9, 0.4F},
                                Loss::mae, lags == 23))
          << kAnchorNames[static_cast<Anchor>(anchor)] << " with " << lags << " lags";
    }
  }
  EXPECT_TRUE(makes_windows({.season = 4, .counts = true}, {8, 12}, Loss::tweedie, false));
}

TEST_P(GpuRowRecipes, SmallBinnedRowsAreTheHosts) {
  constexpr Index kRows = 60;
  std::vector<double> x(kRows);
  std::vector<std::string> kinds(kRows);
  for (Index row = 0; row < kRows; ++row) {
    x[row] = row == 7 ? NAN : std::exp(2 * random.normal());
    kinds[row] = {static_cast<char>('a' + row % 5)};
  }
  const auto frame =
      Internals::frame(Table().add("x", x).add("kind", kinds).add("y", seasonal(kRows, 5, 0, 1)));
  std::vector<std::string> warnings;
  Columns columns(*frame, {});
  Roles roles;
  roles.targets = {"y"};
  const Schema schema = infer_schema(columns, roles, warnings);
  const Dataset data(schema, frame, {}, Use::train, warnings);
  std::vector<Index> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  Scaling scaling = data.encoder.measure(rows, false, pool);
  scaling.input_bounds.resize(scaling.inputs.size());
  TableEncoding encoding = choose_encoding(data.encoder, rows, scaling, 4, 3, pool);
  ASSERT_GT(encoding.ramps.front(), 1);
  encoding.mean_width = 1;
  encoding.means = {{.source = encoding.values() - 1, .keys = {0, 1}, .means = noise(2)}};
  const BinnedRecords records(data.encoder, rows, scaling, encoding, pool);

  const std::vector<Index> places{59, 7, 0, 31, 4, 4, 18};
  const std::vector<float> truths = noise(2 * kRows + Records::kSlack);
  const std::vector<float> means = noise(kRows + Records::kSlack);
  Bins bins = encoding.bins();
  const Index fields = bins.inputs() + 2;
  EXPECT_TRUE(makes_as_the_host(BinnedRows(records, bins, {places, 1, truths.data()}), fields, 0));
  bins.centers = noise(bins.inputs());
  bins.gains = noise(bins.inputs());
  EXPECT_TRUE(makes_as_the_host(BinnedRows(records, bins, {places, 1, truths.data(), means.data()}),
                                fields, 1e-6));
}

TEST_P(GpuRowRecipes, SmallMixingRowsAreTheHosts) {
  std::vector<double> values = seasonal(14, 3, 20, 1);
  values[9] = 500;
  EXPECT_TRUE(makes_mixing_rows(values, 3, {1, 13}));
}

TEST_P(GpuRowRecipes, MixingRowsAreTheHostsAtAnyLevelAndSize) {
  for (const auto& [level, size] :
       {std::pair{50.0, 2.0}, {0.0, 1.0}, {1e9, 1.0}, {-1e9, 30.0}, {1e90, 1e89}, {1e-60, 1e-61}}) {
    for (const Index season : {1, 4, 7, 52}) {
      EXPECT_TRUE(makes_mixing_rows(seasonal(300, season, level, size), season,
                                    {1, 2, 3, 9, 30, 53, 200, 299}))
          << level << " with a season of " << season;
    }
  }
}

TEST_P(GpuRowRecipes, MixingRowsAreTheHostsForSpikesZerosAndConstants) {
  std::vector<double> values = seasonal(60, 7, 20, 1);
  values[0] = -300;
  values[30] = 1e9;
  values[49] = 1e7;
  EXPECT_TRUE(makes_mixing_rows(values, 7, {20, 31, 32, 50, 59}));
  for (double& value : values) value = random.uniform() < 0.7 ? 0 : 1 + random.bits() % 5;
  EXPECT_TRUE(makes_mixing_rows(values, 7, {20, 31, 59}));
  for (const double constant : {0.0, 0.1, -7.0})
    EXPECT_TRUE(makes_mixing_rows(std::vector(30, constant), 4, {3, 8, 29})) << constant;
}

}  // namespace
}  // namespace shoal::test
