#include "base/random.h"

#include <algorithm>

#include "support/property.h"

namespace shoal::test {
namespace {

std::vector<Index> order_of(Index size, std::uint64_t seed, Index epoch) {
  std::vector<Index> values(size);
  Permutation(size, seed, epoch).read(0, size, values.data());
  return values;
}

TEST(Random, IsPhilox) {
  // Random123's known answer for a zero key and counter.
  EXPECT_EQ(random_bits(0, Draw::weights, 0),
            (std::array<std::uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Permutation, HoldsEachValueOnce) {
  for_all([](std::uint64_t seed) {
    std::vector<Index> values = order_of(*rc::gen::inRange(1, 3000), seed, 0);
    std::ranges::sort(values);
    RC_ASSERT(values.front() == 0 && values.back() == std::ssize(values) - 1);
    RC_ASSERT(std::ranges::adjacent_find(values) == values.end());
  });
}

TEST(Permutation, PutsARowAnywhereAndBreaksUpNeighbours) {
  std::vector<int> firsts(100);
  int neighbours = 0;
  for (Index epoch = 0; epoch < 5000; ++epoch) {
    const std::vector<Index> values = order_of(100, 1, epoch);
    ++firsts[values[0]];
    neighbours += std::abs(values[0] - values[1]) == 1 ? 1 : 0;
  }
  EXPECT_GT(std::ranges::min(firsts), 20);
  EXPECT_LT(std::ranges::max(firsts), 85);
  EXPECT_NEAR(neighbours, 100, 40);
}

TEST(Permutation, ReachesBeyond32Bits) {
  constexpr Index kSize = (Index{1} << 34) + 5;
  std::vector<Index> values(100);
  Permutation(kSize, 1, 0).read(kSize - 100, 100, values.data());
  EXPECT_LT(std::ranges::max(values), kSize);
  EXPECT_GT(std::ranges::max(values), kSize / 2);
}

}  // namespace
}  // namespace shoal::test
