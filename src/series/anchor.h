#pragma once

#include <span>

#include "base/index.h"

namespace shoal {

/// The plain forecast that a net corrects. With no season, a season is one step. Model files store
/// these numbers.
enum class Anchor {
  last_season,
  last_value,
  shifted_season,  ///< The last season, moved by the latest change over a season.
  drift,           ///< The last season, moved on by the mean change.
  mean,
  mean_season,
  // That mean of the seasons, at the level of:
  profile,  ///< the last season,
  pinned,   ///< the last value,
  quick,    ///< or an exponential mean with a short
  slow,     ///< or a long memory.
};
constexpr int kAnchors = 10;

/// Fills `ahead` with the steps that follow `window`, which holds at least a season.
void write_anchors(Anchor anchor, std::span<const float> window, Index season,
                   std::span<float> ahead);

}  // namespace shoal
