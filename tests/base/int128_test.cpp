#include "base/int128.h"

#include <limits>
#include <random>

#include <gtest/gtest.h>

namespace shoal::test {
namespace {

TEST(Int128, HoldsWhatOverflowsSixtyFourBits) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  EXPECT_TRUE(Int128{kMost} + 1 > kMost);
  EXPECT_TRUE((Int128{kMost} * -kMost - 5) / kMost == -kMost);
  EXPECT_TRUE((Int128{kMost} * -kMost - 5) % kMost == -5);
  EXPECT_EQ(static_cast<double>(Int128{-kMost} - kMost - 2), -0x1p64);
}

#ifdef __SIZEOF_INT128__
TEST(Int128, AgreesWithTheCompilersOwn) {
  std::mt19937_64 random;
  const auto draw = [&] { return static_cast<std::int64_t>(random()) >> random() % 64; };
  const auto own = [](__int128 x) {
    const std::int64_t half = std::int64_t{1} << 32;
    return (Int128{static_cast<std::int64_t>(x >> 64)} * half +
            static_cast<std::int64_t>(x >> 32 & (half - 1))) *
               half +
           static_cast<std::int64_t>(x & (half - 1));
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::int64_t first = draw();
    const std::int64_t second = draw();
    const __int128 a = __int128{first} * second;
    const __int128 b = __int128{draw()} * (i % 2 == 0 ? 1 : draw() / 2);
    ASSERT_TRUE(Int128{first} * second == own(a));
    ASSERT_TRUE(own(a) + own(b) == own(a + b) && own(a) - own(b) == own(a - b));
    ASSERT_TRUE(b == 0 || (own(a) / own(b) == own(a / b) && own(a) % own(b) == own(a % b)));
    ASSERT_EQ(own(a) < own(b), a < b);
    ASSERT_EQ(static_cast<std::int64_t>(own(a)), static_cast<std::int64_t>(a));
    ASSERT_DOUBLE_EQ(static_cast<double>(own(a)), static_cast<double>(a));
  }
}
#endif

}  // namespace
}  // namespace shoal::test
