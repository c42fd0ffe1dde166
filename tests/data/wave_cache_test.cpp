#include "data/time/wave_cache.h"

#include <gmock/gmock.h>

namespace shoal::test {
namespace {

int waves_worked_out = 0;

std::array<float, 2> counted_wave(Tick tick, double period) {
  ++waves_worked_out;
  return {static_cast<float>(tick), static_cast<float>(period)};
}

TEST(WaveCache, GivesEachTimesOwnWavesWhateverItHasSeen) {
  WaveCache cache(counted_wave);
  for (const std::vector<double>& periods : {std::vector{7.0}, {7.0, 3.5}, {}, {30.0, 3.5}}) {
    std::vector<Tick> ticks;
    std::vector<float> wanted{-1};
    for (Tick tick = -10'000; tick < 10'000; ++tick) {
      ticks.push_back(tick);
      for (const double period : periods)
        wanted.insert(wanted.end(), {static_cast<float>(tick), static_cast<float>(period)});
    }
    for (int turn = 0; turn < 2; ++turn) {
      std::vector<float> waves{-1};
      cache.append(periods, ticks, waves);
      ASSERT_EQ(waves, wanted);
    }
  }
}

TEST(WaveCache, WorksOutFewOfTheSameDaysAgain) {
  WaveCache cache(counted_wave);
  std::vector<Tick> days(1000);
  for (Tick day = 19'000; Tick & tick : days) tick = day++ * kTicksPerDay;
  std::vector<float> waves;
  cache.append(std::array{7.0}, days, waves);
  waves_worked_out = 0;
  cache.append(std::array{7.0}, days, waves);
  EXPECT_LT(waves_worked_out, 100);
}

}  // namespace
}  // namespace shoal::test
