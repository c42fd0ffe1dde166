#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

/// What random numbers are for. Each use has its own stream, so that none disturbs another.
enum class Draw : std::uint32_t {
  weights,
  holdout,
  shuffle,
  dropout,
  member,
  bench,
  search,
  matrix,
  origins,
  synthetic
};

/// 128 random bits that depend only on the arguments (Philox 4x32). There is no state to save.
std::array<std::uint32_t, 4> random_bits(std::uint64_t seed, Draw use, std::uint64_t counter,
                                         std::uint32_t lane = 0);

/// The seed of whatever `name` stands for, such as a fleet's id.
std::uint64_t derive_seed(std::uint64_t seed, std::string_view name);

/// The seed of one member of an ensemble.
std::uint64_t member_seed(std::uint64_t seed, Index member);

/// Reads one stream in order.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, Draw use, std::uint32_t lane = 0)
      : seed_(seed), use_(use), lane_(lane) {}

  std::uint32_t bits() {
    if (position_ % 4 == 0) block_ = random_bits(seed_, use_, position_ / 4, lane_);
    return block_[position_++ % 4];
  }
  /// In (0, 1).
  double uniform() { return (bits() + 0.5) * 0x1p-32; }
  double normal();

 private:
  std::uint64_t seed_;
  Draw use_;
  std::uint32_t lane_;
  std::uint64_t position_ = 0;
  std::array<std::uint32_t, 4> block_{};
};

/// A random order of 0 .. size-1 that can be read at any position, so an epoch can be split over
/// threads or resumed halfway. It takes memory and time for only about 10 sqrt(size) numbers.
///
/// It is a Feistel network on a grid just larger than `size`, with random tables for its rounds. A
/// result beyond the end is enciphered again until it falls inside.
class Permutation {
 public:
  Permutation(Index size, std::uint64_t seed, Index epoch);

  /// The grid has two to this power columns. kernels/records.cl reads the same order on a GPU.
  static int low_bits(Index size);

  /// Writes the values at positions first .. first+count-1.
  void read(Index first, Index count, Index* values) const;

 private:
  /// Where a round takes a high half with a step added to it, and what it does to the low half.
  struct Landing {
    std::uint32_t high;
    std::uint32_t flips;
  };

  std::uint64_t size_;
  int low_bits_;
  // For each of the two rounds:
  std::vector<std::array<std::uint32_t, 2>> high_steps_;  ///< By the low half.
  std::vector<std::array<Landing, 2>> landings_;  ///< By that sum, so that it needs no modulo.
};

}  // namespace shoal
