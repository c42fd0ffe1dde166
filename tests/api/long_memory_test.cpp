// A bit is marked at the first step of each episode, and asked for at its last.

#include <cmath>

#include "support/jobs.h"

namespace shoal::test {
namespace {

/// After an episode's first step, `bit` is noise too. `key` tells the episodes, or else the time.
Table episodes(std::size_t count, std::size_t length, std::uint64_t seed, bool as_series) {
  RandomStream random(seed, Draw::bench);
  std::vector<double> key;
  std::vector<double> store;
  std::vector<double> bit;
  std::vector<double> noise;
  std::vector<double> y;
  for (std::size_t row = 0; row < count * length; ++row) {
    const double draw = random.uniform();
    key.push_back(static_cast<double>(as_series ? row : row / length));
    store.push_back(row % length == 0 ? 1 : 0);
    bit.push_back(std::floor(2 * draw));
    noise.push_back(std::fmod(64 * draw, 1));
    y.push_back((row + 1) % length == 0 ? bit[row + 1 - length] : std::nan(""));
  }
  return Table()
      .add("key", key)
      .add("store", store)
      .add("bit", bit)
      .add("noise", noise)
      .add("y", y);
}

/// On episodes that it has not seen.
double share_recalled(Options options, std::size_t count, std::size_t length, bool as_series) {
  options.set("target", "y").set("task", "classification").set("validate", 0);
  if (as_series) {
    options.set("time", "key").set("horizon", 0).set("lags", "all");
  } else {
    options.set("sequence", "key");
  }
  const Model model = train(episodes(count, length, 1, as_series), options).model;
  const Report scores = model.evaluate(episodes(count / 2, length, 2, as_series));
  return json_of(scores)["scores"][0]["accuracy"];
}

TEST(LongMemory, AnLstmHoldsABitForAThousandSteps) {
  const Options options{{"net", "lstm:16"}, {"lr", "0.03"}, {"batch", "16"}, {"epochs", "60"}};
  EXPECT_GT(share_recalled(options, 48, 1000, false), 0.9);
}

TEST(LongMemory, ALatchHoldsABitForFiftyThousandSteps) {
  const Options options{{"net", "latch:16"}, {"lr", "0.1"}, {"batch", "4"}, {"epochs", "12"}};
  EXPECT_EQ(share_recalled(options, 16, 50'000, false), 1);
  EXPECT_EQ(share_recalled(options, 40, 1000, true), 1);
}

}  // namespace
}  // namespace shoal::test
