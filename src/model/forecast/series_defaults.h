#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/forecast/series_member.h"

// What a forecaster does where the user has said nothing. docs/internals/forecaster.md has the
// reasons.

namespace shoal {

/// What some series are like, as far as their view depends on it.
struct SeriesTraits {
  SeriesTraits() = default;
  /// Of the steps before `end`.
  SeriesTraits(const TargetHistory& past, Index end);
  SeriesTraits& operator+=(const SeriesTraits& other);

  Index series = 0;
  Index positive = 0;
  Index negative = 0;
  Index intermittent = 0;
  double log_gain = 0;  ///< How much steadier the positive ones' changes are as logarithms.
};

/// Whether a series has enough steps for nets on a window to do as well as the mixing nets.
bool is_long(Index steps, Index horizon);

/// In days: the cycles of the day, week, month and year, with some overtones, that a series goes
/// round twice and sees at two points or more.
std::vector<double> choose_periods(const Calendar& calendar, Index steps);

/// With a longer season, a window of some seasons makes nets too large to train unasked.
constexpr Index kLongestWindowSeason = 400;

/// Nets that see less than a season treat the series as having none.
inline Index visible_season(Index season, std::optional<Index> lags) {
  return lags.value_or(season) < season ? 1 : season;
}

/// `steps` and `calendar` are those of a typical series.
SeriesTransform choose_transform(const Schema& schema, Index target, const SeriesTraits& traits,
                                 Index steps, const Calendar& calendar, std::optional<Loss> loss,
                                 Index season);

/// One form, or with `several` six that differ in lags and scaling. Their anchors are still to
/// choose.
std::vector<WindowSpec> choose_windows(Role role, bool several, const Schema& schema, Index season,
                                       Index steps, std::optional<Index> lags,
                                       std::span<const LayerSpec> hidden);

/// The anchor with the least error on these spans.
Anchor choose_anchor(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec,
                     const TrainSet& set);

std::vector<LayerSpec> usual_layers(Role role);

/// The steps that gated units start out remembering, beyond those of a window.
Index usual_memory(const WindowSpec& spec);

/// With `catching_up`, for a trained net that is to take in its newest rows.
OptimizerConfig series_optimizer(const TrainConfig& method, const Architecture& arch, Role role,
                                 Index windows, bool catching_up);

}  // namespace shoal
