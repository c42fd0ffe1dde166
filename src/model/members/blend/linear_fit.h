#pragma once

#include <span>
#include <vector>

#include "backend/device.h"
#include "model/members/blend/folded_rows.h"
#include "train/task.h"

namespace shoal {

/// Fits a net with no hidden layer to the training rows of each of the first `folds`, with a ridge
/// penalty. That is a ridge, logistic or Poisson regression, as its loss says. The penalty falls by
/// steps for as long as the loss on the held-out rows does. Returns each fold's weights, for the
/// inputs of FoldedRows::bins(false).
///
/// The penalty draws the weights toward `start`, which stands for `earlier_rows` other rows.
/// `device` should be the CPU, since the steps are many and small.
std::vector<std::vector<float>> fit_linear(Device& device, TaskContext& context,
                                           const FoldedRows& rows, const Architecture& arch,
                                           std::span<const float> start, Index earlier_rows,
                                           Index folds);

}  // namespace shoal
