#pragma once

#include "base/random.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// Writes what RowSource::fill() gives for positions first .. first+count-1 of `order`, or of the
/// rows as they are if that is null. Each is a record of `pitch` floats, with zeros after its
/// fields.
void write_records(const RowSource& source, Index pitch, const Permutation* order, Index first,
                   Index count, float* records);

}  // namespace shoal
