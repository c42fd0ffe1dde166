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
      landings_(2 * ceil_div(size, std::ssize(high_steps_))) {
  RandomStream random(seed, Draw::shuffle, static_cast<std::uint32_t>(epoch));
  const auto below = [&](std::uint64_t limit) {
    return static_cast<std::uint32_t>(random.bits() * limit >> 32);
  };
  const std::size_t highs = landings_.size() / 2;
  for (auto& rounds : high_steps_) {
    for (std::uint32_t& step : rounds) step = below(highs);
  }
  for (std::uint32_t high = 0; high < highs; ++high) {
    for (Landing& landing : landings_[high]) landing = {high, below(high_steps_.size())};
    landings_[highs + high] = landings_[high];
  }
}

int Permutation::low_bits(Index size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)) / 2);
}

void Permutation::read(Index first, Index count, Index* values) const {
  const auto* const steps = high_steps_.data();
  const auto* const landings = landings_.data();
  const int bits = low_bits_;
  const std::uint64_t lows = high_steps_.size();
  const auto encipher = [=](std::uint64_t high, std::uint64_t low) {
    for (int round = 0; round < 2; ++round) {
      const Landing& landing = landings[high + steps[low][round]][round];
      high = landing.high;
      low ^= landing.flips;
    }
    return high * lows + low;
  };
  // A row of the grid at a time, and then the few that fell outside the range.
  for (Index done = 0; done < count;) {
    const std::uint64_t high = (first + done) >> bits;
    const std::uint64_t low = (first + done) & (lows - 1);
    const Index run = std::min<Index>(count - done, lows - low);
    for (Index i = 0; i < run; ++i) values[done + i] = static_cast<Index>(encipher(high, low + i));
    done += run;
  }
  const auto size = static_cast<Index>(size_);
  for (Index i = 0; i < count && size_ % lows != 0; ++i) {
    while (values[i] >= size)
      values[i] = static_cast<Index>(encipher(values[i] >> bits, values[i] & (lows - 1)));
  }
}

}  // namespace shoal
