#pragma once

#include <span>
#include <vector>

#include "data/table/holdout.h"
#include "data/table/table_encoding.h"

namespace shoal {

/// The rows that target means are taken from.
struct MeanRows {
  const Encoder& encoder;
  std::span<const Index> rows;
  std::span<const float> weights;
  const Scaling& scaling;
  const RowFolds& folds;
};

/// Gives empty target means to the columns that need some: categories of many values, and whole
/// numbers that act as codes, which means that neighbouring ones differ by more than chance.
void choose_target_means(const MeanRows& data, ThreadPool& pool, TableEncoding& encoding);

/// Fills the encoding's target means from all the rows. Each is shrunk toward zero by as much as
/// its few rows call for. Means that it had count as further rows if `keeps_earlier`, and otherwise
/// stay only for values that these rows lack.
///
/// Returns any means for each fold's nets, as rows x mean_fields(). None is from that fold's rows,
/// nor from the part of the row that gets it.
std::vector<std::vector<float>> fit_target_means(const MeanRows& data, bool keeps_earlier,
                                                 ThreadPool& pool, TableEncoding& encoding);

}  // namespace shoal
