#pragma once

#include "train/fit.h"

namespace shoal {

/// The multiply-adds that a fit will count if it does not stop early.
double work_of(const FitTask& task);
/// Those of one update, or of scoring one candidate.
double step_work_of(const FitTask& task);

}  // namespace shoal
