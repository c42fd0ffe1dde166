#pragma once

#include "entry.h"

namespace shoal::fake {

/// The shared memory that a work-group may opt into.
int local_bytes_of_card();

/// Runs a kernel's work-groups one after another, with a fiber for each thread. One call at a time.
void run_grid(const Entry& kernel, Triple groups, int local_bytes, void** arguments);

}  // namespace shoal::fake
