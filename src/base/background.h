#pragma once

#include <functional>

namespace shoal {

/// Runs `work`, which may wait long for a driver, on a thread that the job does not wait for.
void run_in_background(std::function<void()> work);

/// Makes the calling thread wait for all such work when it ends. The main thread then waits before
/// any driver's own exit code runs, which would crash that work.
void join_background_at_exit();

}  // namespace shoal
