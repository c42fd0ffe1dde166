#pragma once

#include <vector>

#include "data/series/series_kernels.h"

namespace shoal {

/// The 35 plain forecasts of one history: eight smoothers on each of four views of it, and the
/// medians of the last one, three and five values at the same place in the season.
///
/// The views are the history as it is, the same without its season, and its logarithm without a
/// slowly and without a quickly changing season.
class PlainForecasts {
 public:
  static constexpr Index kCount = Smoothers::kCount + 3;
  static constexpr Index kFirstLogView = 2;
  /// For each view, the weight of a cycle against the next in its seasonal index; 0 for no index.
  static constexpr std::array kCycleDecays{0.0F, 0.8F, 0.92F, 0.55F};
  /// A history is measured from zero, unless it lies more than so many of its ranges away.
  static constexpr double kFarthestZero = 100;
  /// A spike is cut down to so many large changes, in a history that has enough changes.
  static constexpr double kSpikeRoom = 4;
  static constexpr Index kLeastChanges = 8;
  /// In a seasonal index, the weight of a step on which no cycle is centred.
  static constexpr double kEdgeWeight = 0.25;
  /// The least that a logarithm is taken of.
  static constexpr float kLogShift = 0.1F;
  /// A logarithm's forecast lies between the first, and the second above the history's highest.
  static constexpr float kLeastLog = -40;
  static constexpr float kLogRoom = 2;
  /// The latest values at one place in the season, from the last one back.
  using SamePhase = std::array<float, 5>;

  /// The latest steps that it reads: at least 192 and at least five cycles, in whole cycles.
  static Index context(Index season) { return season * std::max<Index>(5, ceil_div(192, season)); }

  /// `history` has at least one value, no holes, and a season of `cycle` steps. It may be called
  /// again, and keeps its memory.
  void read(std::span<const double> history, Index cycle);

  /// `ahead` is 0 for the step after the history.
  void forecast(Index ahead, std::span<float, kCount> forecasts) const;
  [[nodiscard]] SamePhase same_phase(Index ahead) const;

  // Its numbers are (value - base) / size, so that their mean size is 1.
  double base = 0;
  double size = 1;
  Index season = 1;
  std::vector<float> values;  ///< With lone spikes cut down.
  float low = 0;
  float high = 0;
  float shift = 0;  ///< Added before the logarithm.
  std::array<std::vector<float>, Smoothers::kViews> views;
  Smoothers smoothers{};

 private:
  void clip_spikes(std::span<const double> history);
  /// Takes the season out of that view.
  void adjust(Index view);

  std::array<std::vector<float>, Smoothers::kViews> indices_;  ///< By the steps ahead.
  float most_log_ = 0;
  std::vector<double> clipped_;
  std::vector<double> scratch_;
};

}  // namespace shoal
