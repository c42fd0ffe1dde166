#pragma once

#include "data/table/schema.h"
#include "model/export/onnx_vectors.h"

namespace shoal::onnx {

/// One target of a series, as TargetHistory has it. Its *steps* are those of the history and then
/// those of the horizon.
struct SeriesNodes {
  /// `truths` has at least one value that is not NaN.
  SeriesNodes(const Tensor& truths, const Target& target, Index horizon);

  /// For each step of the history, whether a value before it has fallen; then whether any has.
  [[nodiscard]] Tensor has_fallen() const;
  /// Baselines::at() for one of the baselines, as horizon x 1 or as one value for all.
  [[nodiscard]] Tensor baseline(int place) const;

  Index season;
  Index shown_season;
  Tensor truths;  ///< Of the history.
  Tensor steps;   ///< 0, 1, ...
  Tensor start;
  Tensor origin;  ///< The step after the last value.
  Tensor ahead;   ///< From there to each step of the horizon, as horizon x 1.
  Tensor low;
  Tensor high;
  Tensor known{};  ///< Steps x known inputs, if there are any.
  Tensor days{};   ///< Of each step, if the graph takes dates.
};

/// A vector that begins with a value, with its holes filled as in TargetHistory.
Tensor with_holes_filled(const Tensor& values, Index season);

}  // namespace shoal::onnx
