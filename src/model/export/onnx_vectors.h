#pragma once

#include "model/export/onnx_ops.h"

// Operators on vectors whose length each call decides. Values, lengths and places are all in
// double, and a single number is a vector of one.

namespace shoal::onnx {

/// A constant vector in the graph of `beside`.
Tensor vector_of(const Tensor& beside, const std::vector<double>& values);
Tensor flat(const Tensor& x);
/// As places x 1.
Tensor column(const Tensor& x);
/// Rounded to float, where the library compares floats.
Tensor as_float(const Tensor& x);

/// Of the first axis.
Tensor length(const Tensor& x);
/// 0, 1, ... up to before `end`.
Tensor range(const Tensor& end);
Tensor range(const Tensor& beside, Index end);
/// Of the first axis.
Tensor part(const Tensor& x, const Tensor& begin, const Tensor& end);
Tensor head(const Tensor& x, const Tensor& end);
/// At those places of the first axis. Beyond either end, the value there stands in.
Tensor at(const Tensor& x, const Tensor& places);
/// The same for a vector, with `otherwise` beyond its ends.
Tensor at(const Tensor& x, const Tensor& places, const Operand& otherwise);

/// `x`, with `otherwise` for NaN.
Tensor known_or(const Tensor& x, const Operand& otherwise);
/// The place of the first value that is not NaN, and the place after the last. With none, they are
/// the length and 0.
Tensor first_known(const Tensor& x);
Tensor end_of_known(const Tensor& x);
/// Each place takes the value at its place in `sources`, after that one has taken its own. No
/// source lies after its place.
Tensor copied_from(const Tensor& x, const Tensor& sources);
/// Of rows x columns: NaN becomes the value of the row before, or 0.
Tensor carried(const Tensor& x, Index columns);
/// Of rows x columns: the highest value so far.
Tensor running_max(const Tensor& x, Index columns);

/// Rising along the last axis, with infinity for NaN.
Tensor sorted(const Tensor& x);
/// Along the last axis, which it keeps, of the values that are not NaN; NaN if there are none.
Tensor known_median(const Tensor& x);
/// For each of `values`, how many of the rising `all` are less.
Tensor count_below(const Tensor& all, const Tensor& values);

}  // namespace shoal::onnx
