#include "base/random.h"

#include <bit>
#include <cmath>
#include <numbers>

#include <Random123/philox.h>

#include "base/hash.h"

namespace shoal {

std::array<std::uint32_t, 4> random_bits(std::uint64_t seed, Draw use, std::uint64_t counter,
                                         std::uint32_t lane) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto bits = r123::Philox4x32()(
      {{low(counter), low(counter >> 32), static_cast<std::uint32_t>(use), lane}},
      {{low(seed), low(seed >> 32)}});
  return {bits[0], bits[1], bits[2], bits[3]};
}

std::uint64_t derive_seed(std::uint64_t seed, std::string_view name) {
  return hash_bytes(name, seed);
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Permutation::Permutation(Index size, std::uint64_t seed, Index epoch)
    : size_(size),
      low_bits_(static_cast<int>(std::bit_width(size_) / 2)),
      high_size_(static_cast<std::uint32_t>(ceil_div(size, Index{1} << low_bits_))),
      keys_(random_bits(seed, Draw::shuffle, epoch)) {}

void Permutation::read(Index first, Index count, Index* values) const {
  const std::uint32_t low_mask = (1U << low_bits_) - 1;
  // The middle bits of a keyed square: two multiplications, and not linear in `half`.
  const auto scramble = [](std::uint64_t half, std::uint64_t key) {
    const std::uint64_t x = (half + (key << 16)) * 0x9E3779B97F4A7C15U;
    return (x * x) >> 32;
  };
  const auto encipher = [&](std::uint64_t x) {
    std::uint64_t high = x >> low_bits_;
    std::uint64_t low = x & low_mask;
    for (int round = 0; round < 4; round += 2) {
      high += (scramble(low, keys_[round]) * high_size_) >> 32;
      high -= high >= high_size_ ? high_size_ : 0;
      low = (low ^ (scramble(high, keys_[round + 1]) >> (32 - low_bits_))) & low_mask;
    }
    return (high << low_bits_) | low;
  };
  for (Index i = 0; i < count; ++i) {
    std::uint64_t x = encipher(first + i);
    while (x >= size_) x = encipher(x);
    values[i] = static_cast<Index>(x);
  }
}

}  // namespace shoal
