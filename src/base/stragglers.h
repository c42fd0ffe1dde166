#pragma once

#include <functional>

namespace shoal {

/// Runs `chore`, which may wait long for a driver, on a thread that the job does not wait for.
void leave_behind(std::function<void()> chore);

/// Makes the calling thread wait for all such chores when it ends. For the main thread that is
/// before any driver's own exit code, which would crash them.
void outlive_stragglers();

}  // namespace shoal
