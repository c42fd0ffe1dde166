#pragma once

#include <optional>

#include "base/names.h"

namespace shoal {

/// How a card's tensor cores multiply matrices. Every other device works in float32.
enum class Precision {
  exact,  ///< Three TF32 products for each one in float32, which is as exact as that.
  fast,   ///< One, whose factors keep 11 of their 24 bits.
};
constexpr Names<Precision, 2> kPrecisions{"precision", {"exact", "fast"}};

/// The precision of the tensor cores that a device uses, or none if it uses the plain kernels.
using TensorCores = std::optional<Precision>;

}  // namespace shoal
