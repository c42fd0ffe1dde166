#pragma once

#include <span>

#include "data/table/column_values.h"
#include "model/export/input_columns.h"
#include "model/export/onnx_ops.h"

namespace shoal::onnx {

/// A table's columns as an Encoder has them before any scaling. Each has the rows as its first
/// axis, and is empty if the model has no such columns.
struct Encoded {
  Tensor cells;    ///< The numbers, with NaN for all that are missing.
  Tensor dense;    ///< Each number's dense inputs, in double.
  Tensor one_hot;  ///< In float. They are NaN for InputColumns::kCarried.
  Tensor refused;  ///< A flag for each row: whether predict would stop at one of its numbers.
  /// For each category that has levels, each row's as rows x 1.
  std::vector<Tensor> levels{};
};

/// Adds the inputs `numbers` and `categories`, or for a recording `frames`.
Encoded read_table(Graph& graph, const Schema& schema, const InputColumns& columns);

/// (x - centre) / spread for each column, or 0 for a constant one. NaN stays, and all else is kept
/// within a Scaler's limit.
Tensor standardised(const Tensor& x, std::span<const Scale> scales);

/// For every `stride`th row, `count` rows from the one that lies so many `before` it. Beyond
/// either end, the row there stands in.
Tensor windows_of(const Tensor& x, Index count, Index before, Index stride);

}  // namespace shoal::onnx
