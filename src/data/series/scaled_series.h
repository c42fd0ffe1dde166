#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "data/series/target_history.h"
#include "data/table/column_values.h"
#include "data/table/preprocessing.h"

namespace shoal {

/// In deviations. A trend carries an input beyond all that training saw, where a net only guesses.
constexpr double kFarthestChannel = 6;

/// How series are shown to an ensemble of nets.
struct SeriesTransform {
  Index season = 1;
  Transform transform = Transform::none;
  bool counts = false;            ///< The nets give the logarithm of a mean.
  std::vector<double> periods{};  ///< In days, each with a sine and a cosine as inputs.
  std::vector<Scale> fixed{};     ///< For shared nets: of each input, across the series.
};

/// What the steps that a series trained on say about its sizes.
struct SeriesScale {
  double floor = 0;      ///< Of its PointTransform.
  Scale target{};        ///< Its spread is the mean change over a season; for counts, the mean.
  double deviation = 0;  ///< Of the target, in that spread.
  bool steady = false;   ///< Whether its level keeps returning, so that a net may learn from it.
  std::vector<Scale> inputs{};    ///< The features', then the other targets'.
  std::vector<double> effects{};  ///< Of each known input, which are taken out of the signal.

  // The range that each known input is clamped to, as it is scaled. Empty for no limits.
  std::vector<double> known_lows{};
  std::vector<double> known_highs{};

  /// From the steps before `end`. None if the target is constant there.
  static std::optional<SeriesScale> measure(const Schema& schema, const TargetHistory& past,
                                            const SeriesTransform& transform, Index end);
  /// Takes from a later measure the effects, the ranges, and the scales of the inputs that were
  /// constant, whose weights are still zero. The nets are tied to the rest.
  void update(const Schema& schema, const SeriesScale& later);
};

/// The mean of the known values, and a spread that keeps each within four of it.
Scale input_scale(std::span<const double> values);

/// The timing of each of a signal's channels.
std::vector<Timing> channel_timings(const Schema& schema);

/// One series in a net's units. Windows are views on it, so its size does not depend on the lags.
/// Its positions count from the first step that has a value.
struct ScaledSeries {
  ScaledSeries() = default;
  ScaledSeries(const Schema& schema, const TargetHistory& past, const SeriesTransform& transform,
               const SeriesScale& scale);

  /// Whether that channel is other than zero anywhere.
  [[nodiscard]] bool varies(std::size_t channel) const {
    return std::ranges::any_of(channels[channel], [](float value) { return value != 0; });
  }

  void serialize(auto& archive) {
    archive(start, deviation, steady, values, truths, holes, explained, weights, channels, waves);
  }

  Index start = 0;
  float deviation = 0;
  bool steady = false;
  std::vector<float> values;      ///< The history, with its holes filled.
  std::vector<float> truths;      ///< The same, with NaN for them.
  std::vector<bool> holes;        ///< Where the target is missing, whatever the step's weight.
  std::vector<double> explained;  ///< By the known inputs, through the horizon; or empty.
  std::vector<float> weights;     ///< Empty if all are 1.
  /// Other inputs, each through the horizon, with a missing value carried over from before.
  std::vector<std::vector<float>> channels;
  std::vector<float> waves;  ///< Step by step, the sine and cosine of each period.
};

}  // namespace shoal
