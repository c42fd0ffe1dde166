#pragma once

#include "shoal/report.h"

namespace shoal {

/// The CPU and every GPU of this machine, with why any cannot be used and what to install. It
/// loads the GPU drivers, which a child of a later fork() then cannot use.
SHOAL_API Report devices();

}  // namespace shoal
