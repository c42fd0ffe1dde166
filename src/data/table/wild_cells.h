#pragma once

#include <span>
#include <vector>

#include "data/table/encoder.h"

// Which cells of a table are too far from the rest to be believed.

namespace shoal {

/// Whether it is written as 99, -999, 9999.9 or the like.
bool is_all_nines(double value);

/// Of sorted values, those that are not wild. Up to `most` can be at each end.
///
/// A value is wild, with all beyond it, if the gap before it is over 3 times the range of the rest,
/// and far more than the tail of the rest would give. That can never hold for more than a fifth of
/// the values that differ from the median.
std::span<const double> without_wild(std::span<const double> sorted, Index most);

/// The range of a dense input's `sorted` values on those rows, without the wild ones. Those are at
/// most one in a hundred, and not of rows that also have the most extreme targets.
Bounds feature_range(const Encoder& encoder, std::span<const Index> rows, Index input,
                     std::span<const double> sorted);

/// For each target: the range of its values, and as much again to each side. That range is without
///
///   - a mark for no value at either end, such as -9999, however often it comes;
///   - wild values, if they are few, do not repeat, and are not told apart by some feature.
struct TargetBounds {
  /// With `keeps_wild`, the range is of all values.
  TargetBounds(const Encoder& encoder, std::span<const Index> rows, bool keeps_wild);

  std::vector<Bounds> kept;
  /// The same without values that would be wild if they were fewer.
  std::vector<Bounds> undoubted;
};

/// Whether the row's value in one of the columns is beyond that column's bounds, if they have any.
bool is_beyond(std::span<const ColumnValues> columns, std::span<const Bounds> bounds, Index row);

}  // namespace shoal
