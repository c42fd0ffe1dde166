#include "base/random.h"

#include <algorithm>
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

std::uint64_t member_seed(std::uint64_t seed, Index member) {
  const auto bits = random_bits(seed, Draw::member, member);
  return std::uint64_t{bits[0]} << 32 | bits[1];
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Permutation::Permutation(Index size, std::uint64_t seed, Index epoch)
    : size_(size),
      low_bits_(low_bits(size)),
      high_steps_(Index{1} << low_bits_),
      low_flips_(ceil_div(size, std::ssize(high_steps_))) {
  RandomStream random(seed, Draw::shuffle, static_cast<std::uint32_t>(epoch));
  const auto fill = [&](Rounds& table, std::uint64_t limit) {
    for (auto& rounds : table) {
      for (std::uint32_t& value : rounds)
        value = static_cast<std::uint32_t>(random.bits() * limit >> 32);
    }
  };
  fill(high_steps_, low_flips_.size());
  fill(low_flips_, high_steps_.size());
}

int Permutation::low_bits(Index size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)) / 2);
}

void Permutation::read(Index first, Index count, Index* values) const {
  const auto encipher = [steps = high_steps_.data(), flips = low_flips_.data(), bits = low_bits_,
                         mask = high_steps_.size() - 1,
                         highs = low_flips_.size()](std::uint64_t x) {
    std::uint64_t high = x >> bits;
    std::uint64_t low = x & mask;
    for (int round = 0; round < 2; ++round) {
      high += steps[low][round];
      high = std::min(high, high - highs);  // Modulo, since the difference wraps if negative.
      low ^= flips[high][round];
    }
    return high << bits | low;
  };
  const std::uint64_t size = size_;
  for (Index i = 0; i < count; ++i) {
    std::uint64_t x = encipher(first + i);
    while (x >= size) x = encipher(x);
    values[i] = static_cast<Index>(x);
  }
}

}  // namespace shoal
