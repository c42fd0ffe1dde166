#pragma once

#include <span>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

/// For each of `rows`, the place among them of the first row that it is a copy of, or its own.
///
/// Rows are copies if their features and targets are the same, and that is unlikely to be chance.
/// With a few short categories, rows repeat by chance, and new rows will repeat them too.
std::vector<Index> first_copies(const Encoder& encoder, std::span<const Index> rows);

}  // namespace shoal
