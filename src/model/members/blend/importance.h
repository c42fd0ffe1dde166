#pragma once

#include <span>
#include <vector>

#include "model/members/blend/folded_rows.h"
#include "nn/architecture.h"

namespace shoal {

/// A gain for each input, from how much its column matters to some nets, to that power. The nets
/// lie end to end, and take the inputs with no gains. The columns' gains have a mean square of
/// about 1, and none is so small that a later net could not find a use for its column.
///
/// Under an L1 penalty, that is the adaptive lasso (Zou, 2006): a column of little use costs more.
std::vector<float> importance_gains(const FoldedRows& rows, const Architecture& arch,
                                    std::span<const float> nets, double power);

}  // namespace shoal
