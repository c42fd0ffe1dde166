#pragma once

#include "train/dist/dispatcher.h"

namespace shoal {

/// The coordinator's own device, which its threads call directly.
struct LocalDevice {
  Device& device;
  FiberPool& pool;
  bool
      is_worker;  ///< Whether it is the coordinator's first worker. Otherwise the user left it out.
};

/// As shoal::fit(), for a net or swarm that has the whole coordinator to itself. It is trained
/// locally, with whatever help repays its messages, or moves to a GPU that is faster alone.
Fit fit_single_net(Coordinator& coordinator, Dispatcher& dispatcher, const LocalDevice& local,
                   const FitTask& task);

}  // namespace shoal
