#pragma once

#include "data/series/plain_forecasts.h"
#include "model/export/onnx_vectors.h"

namespace shoal::onnx {

/// PlainForecasts, as nodes. Its members are those of that class.
class PlainForecastNodes {
 public:
  /// `history` is a vector with at least one value, and no holes.
  PlainForecastNodes(const Tensor& history, Index season);

  /// Each has a row for each of `ahead`, which is steps x 1.
  [[nodiscard]] Tensor forecast(const Tensor& ahead) const;
  [[nodiscard]] Tensor same_phase(const Tensor& ahead) const;

  Index season;
  Tensor steps;  ///< The length of `values`.
  Tensor base;
  Tensor size;
  Tensor values;
  Tensor low;
  Tensor high;
  Tensor shift;
  std::array<Tensor, Smoothers::kViews> views;
  Tensor levels;  ///< Views x smoothers, as are the trends.
  Tensor trends;
  Tensor errors;  ///< Decays x views x smoothers.

 private:
  void adjust(Index view);
  void smooth();

  std::array<Tensor, Smoothers::kViews> indices_;  ///< Empty for a view that has none.
};

/// One of the library's arrays of constants, as a vector.
Tensor floats_of(const Tensor& beside, std::span<const float> values);

}  // namespace shoal::onnx
