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

/// On episodes that it has not seen. A guess has a half.
double recall_error(const char* net, std::size_t count, std::size_t length, bool as_series) {
  Options options{{"target", "y"}, {"net", net},     {"lr", "0.1"},
                  {"batch", "2"},  {"epochs", "10"}, {"validate", "0"}};
  if (as_series) {
    options.set("time", "key").set("horizon", 0).set("lags", "all");
  } else {
    options.set("sequence", "key");
  }
  const Model model = train(episodes(count, length, 1, as_series), options).model;
  return json_of(model.evaluate(episodes(count / 2, length, 2, as_series)))["scores"][0]["rmse"];
}

TEST(LongMemory, AnLstmHoldsABitForAThousandSteps) {
  EXPECT_LT(recall_error("lstm:8", 40, 1000, false), 0.15);
  EXPECT_LT(recall_error("lstm:8", 40, 1000, true), 0.15);
}

TEST(LongMemory, ALatchHoldsABitForFiftyThousandSteps) {
  EXPECT_LT(recall_error("latch:16", 10, 50'000, false), 0.15);
}

}  // namespace
}  // namespace shoal::test
