#pragma once

#include <cmath>
#include <span>

#include "base/names.h"

namespace shoal {

enum class Transform { none, log, log1p, diff, logdiff };
constexpr Names<Transform, 5> kTransforms{"transform", {"none", "log", "log1p", "diff", "logdiff"}};

constexpr bool takes_differences(Transform transform) {
  return transform == Transform::diff || transform == Transform::logdiff;
}

/// The part of a transform that acts on each value alone.
struct PointTransform {
  Transform transform = Transform::none;
  /// Below this, a logarithm goes on as its own mirror image. One that was chosen for positive
  /// rows then also takes a later zero.
  double floor = 0;

  [[nodiscard]] bool is_log() const {
    return transform == Transform::log || transform == Transform::logdiff;
  }

  [[nodiscard]] double apply(double x) const {
    if (is_log()) return x < floor ? std::log(floor) - std::log(2 - x / floor) : std::log(x);
    return transform == Transform::log1p ? std::log1p(x) : x;
  }
  void apply(std::span<double> values) const {
    if (!is_log() && transform != Transform::log1p) return;
    for (double& value : values) value = apply(value);
  }
  [[nodiscard]] double undo(double y) const {
    if (!is_log()) return transform == Transform::log1p ? std::expm1(y) : y;
    const double x = std::exp(y);
    return x < floor ? floor * (2 - floor / x) : x;
  }
};

}  // namespace shoal
