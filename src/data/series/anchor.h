#pragma once

#include <span>

#include "base/index.h"
#include "base/names.h"

namespace shoal {

/// The plain forecast that a net corrects. With no season, a season is one step. Files of format 1
/// store these numbers.
enum class Anchor {
  last_season,
  last_value,
  shifted_season,  ///< The last season, moved by the latest change over a season.
  drift,           ///< The last season, moved on by the mean change.
  mean,            ///< Of the window.
  series_mean,     ///< Which is 0 in a signal.
  reverting,       ///< The last value, fading to that.
  week_before,     ///< Seven seasons back, for a day's season within a week's.
  mean_season,
  // That mean of the seasons, at the level of:
  trend,    ///< a line through their means,
  profile,  ///< the last season,
  pinned,   ///< the last value,
  quick,    ///< or an exponential mean with a short
  slow,     ///< or a long memory.
};
constexpr int kAnchors = 14;
constexpr Names<Anchor, kAnchors> kAnchorNames{
    "anchor",
    {"last-season", "last-value", "shifted-season", "drift", "mean", "series-mean", "reverting",
     "week-before", "mean-season", "trend", "profile", "pinned", "quick", "slow"}};

/// Fills `ahead` with the steps that follow `window`, which holds at least a season.
void write_anchors(Anchor anchor, std::span<const float> window, Index season,
                   std::span<float> ahead);
/// The same for each anchor in turn, in equal parts of `all`.
void write_all_anchors(std::span<const float> window, Index season, std::span<float> all);

/// The share of its distance from the series' mean that a reverting anchor keeps at each step.
constexpr float kAnchorReversion = 0.8F;
/// For the anchors that follow the latest values: the weight of the last one. Earlier ones count
/// while more than kLeastPullShare of the weight is left.
constexpr float pull_of(Anchor anchor) {
  return anchor == Anchor::pinned ? 1 : anchor == Anchor::quick ? 0.45F : 0.2F;
}
constexpr float kLeastPullShare = 0.02F;

}  // namespace shoal
