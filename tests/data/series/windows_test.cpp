#include "data/series/windows.h"

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_ops.h"
#include "base/random.h"
#include "data/series/effects.h"
#include "data/series/season.h"
#include "nn/train_state.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

std::vector<float> anchors_of(Anchor anchor, const std::vector<float>& window, Index season) {
  std::vector<float> ahead(3);
  write_anchors(anchor, window, season, ahead);
  return ahead;
}

TEST(Anchors, GiveWhatTheirNamesSay) {
  const std::vector<float> window{1, 5, 2, 8, 6, 11};  // The mean season is 3, 8.
  EXPECT_THAT(anchors_of(Anchor::last_season, window, 2), ElementsAre(6, 11, 6));
  EXPECT_THAT(anchors_of(Anchor::last_value, window, 2), ElementsAre(11, 11, 11));
  EXPECT_THAT(anchors_of(Anchor::shifted_season, window, 2), ElementsAre(9, 14, 9));
  EXPECT_THAT(anchors_of(Anchor::drift, window, 2), ElementsAre(8.75, 13.75, 11.5));
  EXPECT_THAT(anchors_of(Anchor::mean, window, 2), ElementsAre(5.5, 5.5, 5.5));
  EXPECT_THAT(anchors_of(Anchor::mean_season, window, 2), ElementsAre(3, 8, 3));
  EXPECT_THAT(anchors_of(Anchor::profile, window, 2), ElementsAre(6, 11, 6));
  EXPECT_THAT(anchors_of(Anchor::pinned, {1, 5, 2, 8, 6, 14}, 2), ElementsAre(8, 14, 8));
  EXPECT_THAT(anchors_of(Anchor::trend, window, 2), ElementsAre(8.5, 13.5, 11.25));
  EXPECT_THAT(anchors_of(Anchor::series_mean, window, 2), ElementsAre(0, 0, 0));
  EXPECT_THAT(anchors_of(Anchor::reverting, {5}, 1),
              Pointwise(FloatNear(1e-5F), {4.0F, 3.2F, 2.56F}));
  EXPECT_THAT(anchors_of(Anchor::week_before, {0, 1, 2, 3, 4, 5, 6, 7}, 1), ElementsAre(1, 2, 3));
  std::vector<float> two_weeks(9);
  write_anchors(Anchor::week_before, std::vector<float>{1, 2, 3, 4, 5, 6, 7}, 1, two_weeks);
  EXPECT_THAT(two_weeks, ElementsAre(1, 2, 3, 4, 5, 6, 7, 1, 2));
  // Exponential smoothing from the mean, 2: 2, 1.55, 1.7525, 2.313875.
  EXPECT_THAT(anchors_of(Anchor::quick, {1, 2, 3}, 1),
              Pointwise(FloatNear(1e-5F), std::vector(3, 2.313875F)));
}

TEST(Anchors, AllAtOnceAreEachAloneAndTheMeanSeasonIsThePlainMean) {
  for_all([] {
    const Index season = *rc::gen::inRange(1, 14);
    const Index horizon = *rc::gen::inRange(1, 20);
    std::vector<float> window(season + *rc::gen::inRange(0, 100));
    for (float& value : window) value = static_cast<float>(*rc::gen::inRange(-50, 50));
    std::vector<float> all(kAnchors * horizon);
    write_all_anchors(window, season, all);
    for (int anchor = 0; anchor < kAnchors; ++anchor) {
      std::vector<float> alone(horizon);
      write_anchors(static_cast<Anchor>(anchor), window, season, alone);
      RC_ASSERT(std::ranges::equal(alone, std::span(all).subspan(anchor * horizon, horizon)));
    }
    const Index seasons = std::ssize(window) / season;
    for (Index h = 0; h < horizon; ++h) {
      float sum = 0;
      for (Index back = 1; back <= seasons; ++back) sum += window.end()[h % season - back * season];
      RC_ASSERT(all[static_cast<int>(Anchor::mean_season) * horizon + h] ==
                sum / static_cast<float>(seasons));
    }
  });
}

/// A series of `values`, with a past input and a known one that are functions of the step.
struct Sample {
  Sample(const std::vector<double>& values, Index horizon) {
    schema.targets = {{"y"}};
    schema.features = {{.name = "past"}, {.name = "known", .timing = Timing::known}};
    schema.horizon = horizon;
    series.history = std::ssize(values);
    series.ticks.resize(series.history + horizon);
    series.targets = {values};
    series.targets[0].resize(series.steps(), NAN);
    series.inputs.resize(2);
    for (Index step = 0; step < series.steps(); ++step) {
      series.inputs[0].push_back(std::sin(step * step));
      series.inputs[1].push_back(std::cos(step * step));
    }
  }

  Schema schema;
  Series series{"", Calendar::common({}, false)};
};

TEST(Windows, InputsNeverDependOnTheOriginOrLaterAndTargetsAreTheNextValues) {
  for_all([] {
    const Index season = *rc::gen::inRange(1, 6);
    const Index horizon = *rc::gen::inRange(1, 9);
    WindowSpec spec{season + *rc::gen::inRange(0, 20), *rc::gen::inRange(1, 9),
                    static_cast<Anchor>(*rc::gen::inRange(0, kAnchors)),
                    *rc::gen::arbitrary<bool>()};
    spec.steps = *rc::gen::element(0, 1, 5, 30);
    if (spec.steps == 1) spec.reach = Reach::series;
    const SeriesTransform transform{
        .season = season, .transform = *rc::gen::element(Transform::none, Transform::log)};
    RandomStream random(*rc::gen::arbitrary<std::uint64_t>(), Draw::bench);
    std::vector<double> values(40);
    for (double& value : values)
      value = &value > &values[1] && random.uniform() < 0.1 ? NAN : 1 + random.uniform();
    const Index origin = *rc::gen::inRange<Index>(spec.least_steps(season), 40);
    const Index end = *rc::gen::inRange<Index>(origin, 41);

    Sample sample(values, horizon);
    const TargetHistory past(sample.series, 0, season);
    const SeriesScale scale = *SeriesScale::measure(sample.schema, past, transform, 40);
    const ScaledSeries scaled(sample.schema, past, transform, scale);
    const WindowEncoder encoder(sample.schema, transform, spec);
    std::vector<float> record(encoder.inputs() + horizon);
    const float gain = encoder.frame(scaled, origin, record.data());

    Windows windows(encoder, Head{Loss::mae});
    windows.add(scaled, {origin, 1}, end);
    Floats tile((encoder.inputs() + horizon + 1) * kVectorPad);
    windows.fill(CpuOps::best(), std::array{Index{0}}, {tile.data(), kVectorPad});
    for (Index i = 0; i < encoder.inputs(); ++i) RC_ASSERT(tile[i * kVectorPad] == record[i]);
    for (Index h = 0; h < horizon; ++h) {
      const float target = tile[(encoder.inputs() + h) * kVectorPad];
      const bool masked = origin + h >= end || std::isnan(values[origin + h]);
      RC_ASSERT(std::isnan(target) == masked);
      if (masked) continue;
      const double restored = scale.target.center +
                              scale.target.spread * (record[encoder.inputs() + h] + gain * target) +
                              scaled.explained[origin + h];
      RC_ASSERT(std::abs(PointTransform{transform.transform, scale.floor}.undo(restored) -
                         values[origin + h]) < 1e-5);
    }

    for (Index step = origin; step < 40; ++step)
      sample.series.targets[0][step] = sample.series.inputs[0][step] = 99;
    for (Index step = origin + horizon; step < sample.series.steps(); ++step)
      sample.series.inputs[1][step] = 99;
    const ScaledSeries changed(sample.schema, TargetHistory(sample.series, 0, season), transform,
                               scale);
    std::vector<float> again(record.size());
    encoder.frame(changed, origin, again.data());
    RC_ASSERT(again == record);

    if (spec.reach == Reach::row) return;
    Windows longer(encoder, Head{Loss::mae});
    longer.add(changed, {origin, 41 - origin}, end);
    RC_ASSERT(longer.history(0).last == origin - 1);
    const StepTable steps = windows.steps();
    RC_ASSERT(steps.size == origin);
    RC_ASSERT(std::equal(steps.data, steps.data + origin * steps.inputs, longer.steps().data));
  });
}

Index season_of(int series, int length, const std::function<double(int, RandomStream&)>& value,
                const std::vector<Index>& suggested = {}) {
  SeasonEvidence all;
  for (int one = 0; one < series; ++one) {
    RandomStream random(one, Draw::bench);
    std::vector<double> values(length);
    for (int step = 0; step < length; ++step) values[step] = value(step, random);
    all += SeasonEvidence(values);
  }
  return all.season(suggested);
}

TEST(Season, IsFoundUnderATrendNoiseAndHoles) {
  for (const int season : {2, 4, 7, 12, 24, 52}) {
    const auto value = [&](int step, RandomStream& random) {
      return random.uniform() < 0.05
                 ? NAN
                 : 100 + 0.2 * step + (step % season < season / 2 ? 8 : 0) + random.normal();
    };
    EXPECT_EQ(season_of(1, 30 + 8 * season, value), season);
  }
}

TEST(Season, IsTheWeekAndNotARippleOnTheYear) {
  const auto value = [](int step, RandomStream& random) {
    return 100 + 30 * std::sin(step / 58.13) + (step % 7 == 5 ? 10 : 0) + 3 * random.normal();
  };
  for (const int length : {700, 1200, 2000}) EXPECT_EQ(season_of(1, length, value), 7) << length;
}

TEST(Season, IsNotFoundInNoiseWalksLinesOrConstants) {
  double level = 0;
  EXPECT_EQ(season_of(5, 300, [](int, RandomStream& random) { return random.normal(); }, {7}), 1);
  EXPECT_EQ(
      season_of(5, 300, [&](int, RandomStream& random) { return level += random.normal(); }, {7}),
      1);
  EXPECT_EQ(season_of(1, 300, [](int step, RandomStream&) { return 0.1 * step; }), 1);
  EXPECT_EQ(season_of(1, 300, [](int, RandomStream&) { return 14.62; }), 1);
}

TEST(Season, TheCalendarHelpsWhereThereAreOnlyTwoCycles) {
  const auto value = [](int step, RandomStream& random) {
    return (step % 12 == 11 ? 30 : 10) + random.normal();
  };
  EXPECT_EQ(season_of(3, 26, value), 1);
  EXPECT_EQ(season_of(3, 26, value, {12}), 12);
  EXPECT_EQ(season_of(20, 18,
                      [](int step, RandomStream& random) {
                        return 9 * std::sin(step * 0.5236) + random.normal();
                      },
                      {12}),
            12);
}

TEST(Effects, AreRecoveredUnderAWanderingLevelAndAreZeroForNoise) {
  RandomStream random(3, Draw::bench);
  std::vector<std::vector<double>> inputs(3);
  std::vector<double> values;
  double level = 0;
  for (int step = 0; step < 400; ++step) {
    for (auto& input : inputs) input.push_back(random.normal());
    inputs[1].back() += inputs[0].back();
    level += 0.1 * random.normal();
    values.push_back(step == 50 ? NAN
                                : level + step % 7 + 3 * inputs[0].back() - 2 * inputs[1].back());
  }
  EXPECT_THAT(fit_effects(values, inputs, 7),
              ElementsAre(testing::DoubleNear(3, 0.05), testing::DoubleNear(-2, 0.05), 0));
}

TEST(Warps, AreUndoneOnEitherSideOfTheFloor) {
  for (const double x : {-1e6, -3.0, 0.0, 0.4, 0.5, 7.0, 1e50}) {
    const PointTransform warp{Transform::log, 0.5};
    EXPECT_NEAR(warp.undo(warp.apply(x)), x, 1e-12 * (1 + std::abs(x)));
  }
}

}  // namespace
}  // namespace shoal::test
