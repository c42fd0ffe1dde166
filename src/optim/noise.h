#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/index.h"

namespace shoal {

/// Coarse random numbers in bulk, for one candidate of one generation. They depend only on the
/// arguments: Philox seeds a vector of xoshiro128++ generators, which are many times quicker.
/// A GPU draws the same numbers, in kernels/search.cl.
class Noise {
 public:
  /// Numbers are made so many at a time, so calls for whole blocks give what one call would.
  static constexpr Index kBlock = 256;
  static constexpr int kLanes = 4;
  static constexpr int kNormalBits = 12;

  /// The values that normal() chooses from.
  static std::span<const float> normal_values();

  Noise(std::uint64_t seed, Index generation, Index candidate);

  /// In (0, 1), with 16 bits each.
  void uniform(std::span<float> values);
  /// Standard normal, with 12 bits each.
  void normal(std::span<float> values);

 private:
  template <class Convert>
  void fill(std::span<float> values, Convert convert);

  std::array<std::array<std::uint32_t, kLanes>, 4> state_;
};

}  // namespace shoal
