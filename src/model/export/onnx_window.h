#pragma once

#include "data/series/window_encoder.h"
#include "model/export/onnx_ops.h"

namespace shoal::onnx {

/// A ScaledSeries up to an origin, in double.
struct SeriesEnd {
  Tensor values;  ///< A vector.
  Tensor holes;   ///< The same, with 1 where the target was missing.
  /// Steps x channels, with `ahead` more steps than the values. Empty if there are no channels.
  Tensor channels;
  Tensor days;      ///< Of the values, if the transform has periods.
  Index ahead = 0;  ///< The horizon if any channel is known ahead, else 0.
};

/// The sine and the cosine of each period, for days of steps x 1.
Tensor waves_at(const Tensor& days, std::span<const double> periods);

/// The steps of a series that a window reads.
Index steps_read(const WindowSpec& spec, Index season);

/// What WindowEncoder::frame() gives for the origin at the end of a series.
struct Framed {
  Tensor inputs;   ///< 1 x inputs, in float.
  Tensor anchors;  ///< A vector of the horizon; empty for counts.
  Tensor gain;
};
Framed frame(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec,
             const SeriesScale& scale, const SeriesEnd& series);

}  // namespace shoal::onnx
