#pragma once

#include <string>

#include "backend/gpu/gpu.h"
#include "backend/precision.h"

namespace shoal {

/// Trains and scores a small net and multiplies two matrices, with the card's tensor cores and with
/// the plain kernels. Returns a warning if the answers differ or the former do not build, and
/// otherwise nothing. A process does the work once for each card and precision.
std::string check_tensor_cores(Gpu& gpu, Precision precision);

}  // namespace shoal
