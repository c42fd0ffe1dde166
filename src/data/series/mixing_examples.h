#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// What MixingRows are made from: histories, origins in those, and steps ahead of each origin.
struct MixingExamples {
  /// A copy of some values with no holes.
  struct History {
    Index first;  ///< Among `values`.
    Index season;
    double scale;  ///< A power of two, in units of which its values suit a float.
  };
  struct Origin {
    History history;  ///< Only the steps that the plain forecasts read.
    Index end;
    /// Where the median of the last three values is. Floats are distances from that value, since a
    /// series may lie too far from zero for a float to hold its changes.
    Index reference;
    Index first_row;
  };
  struct Row {
    std::int32_t origin;
    std::int32_t ahead;
    float truth;  ///< As a distance.
    float weight;
  };

  History add_history(std::span<const double> history, Index season);
  /// The rows that follow are forecasts from the first so many steps of that history.
  void begin_origin(History history, Index steps);
  /// `ahead` is 0 for the step after the history. A row with no `truth` is not trained on.
  void add_row(Index ahead, std::span<const float> further_inputs = {}, double truth = NAN,
               double weight = 1);
  static MixingExamples joined(std::span<const MixingExamples> parts);

  [[nodiscard]] std::span<const double> steps_before(const Origin& origin) const {
    return std::span(values).first(origin.end).subspan(origin.history.first);
  }
  /// From the units of the history, and back to them.
  [[nodiscard]] double distance(const Origin& origin, double value) const {
    return (value - values[origin.reference]) / origin.history.scale;
  }
  [[nodiscard]] double value(const Origin& origin, double distance) const {
    return values[origin.reference] + origin.history.scale * distance;
  }

  std::vector<double> values;
  std::vector<Origin> origins;
  std::vector<Row> rows;
  std::vector<float> further;  ///< Equally many for each row.
};

}  // namespace shoal
