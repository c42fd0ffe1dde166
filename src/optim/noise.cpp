#include "optim/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace shoal {
namespace {

using NormalTable = std::array<float, 1 << Noise::kNormalBits>;

/// The middles of equally likely slices of the normal distribution, stretched to a variance of 1.
NormalTable normal_slices() {
  NormalTable table{};
  const std::size_t half = table.size() / 2;
  double x = 0;
  double squares = 0;
  for (std::size_t i = 0; i < half; ++i) {
    const double share = (static_cast<double>(i) + 0.5) / static_cast<double>(half);
    for (int newton = 0; newton < 5; ++newton)
      x -= (std::erf(x) - share) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
    table[i] = static_cast<float>(x);
    table[half + i] = -table[i];
    squares += x * x;
  }
  const auto stretch = static_cast<float>(std::sqrt(static_cast<double>(half) / squares));
  for (float& value : table) value *= stretch;
  return table;
}

}  // namespace

Noise::Noise(std::uint64_t seed, Index generation, Index candidate) {
  for (std::size_t word = 0; word < state_.size(); ++word) {
    state_[word] = random_bits(seed, Draw::search, state_.size() * generation + word,
                               static_cast<std::uint32_t>(candidate));
  }
}

template <class Convert>
void Noise::fill(std::span<float> values, Convert convert) {
  std::array<std::uint32_t, kBlock / 2> words;
  auto [a, b, c, d] = state_;
  for (Index first = 0; first < std::ssize(values); first += kBlock) {
    const Index count = std::min(kBlock, std::ssize(values) - first);
    const Index half = ceil_div(count, 2);
    for (Index word = 0; word < half; word += kLanes) {
#pragma GCC unroll 1  // Else it is unrolled before it can become one vector.
      for (int lane = 0; lane < kLanes; ++lane) {
        words[word + lane] = std::rotl(a[lane] + d[lane], 7) + a[lane];
        const std::uint32_t shifted = b[lane] << 9;
        c[lane] ^= a[lane];
        d[lane] ^= b[lane];
        b[lane] ^= c[lane];
        a[lane] ^= d[lane];
        c[lane] ^= shifted;
        d[lane] = std::rotl(d[lane], 11);
      }
    }
    float* out = values.data() + first;
    for (Index i = 0; i < half; ++i) out[i] = convert(words[i] >> 16);
    for (Index i = half; i < count; ++i) out[i] = convert(words[i - half] & 0xFFFF);
  }
  state_ = {a, b, c, d};
}

void Noise::uniform(std::span<float> values) {
  fill(values, [](std::uint32_t bits) {
    return (static_cast<float>(static_cast<int>(bits)) + 0.5F) * 0x1p-16F;
  });
}

std::span<const float> Noise::normal_values() {
  static const NormalTable kSlices = normal_slices();
  return kSlices;
}

void Noise::normal(std::span<float> values) {
  fill(values, [slices = normal_values().data()](std::uint32_t bits) {
    return slices[bits >> (16 - kNormalBits)];
  });
}

}  // namespace shoal
