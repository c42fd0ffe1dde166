#pragma once

#include "crew/dispatcher.h"

namespace shoal {

/// The lead's own device, which its threads call directly.
struct Home {
  Device& device;
  FiberPool& pool;
  bool is_lane;  ///< Whether it is the crew's first lane. Otherwise the user left it out.
};

/// As shoal::fit(), for a net or swarm that has the whole crew to itself. It is trained at home,
/// with whatever help repays its letters, or moves to a GPU that is faster alone.
Fit fit_solo(Crew& crew, Dispatcher& dispatcher, const Home& home, const FitTask& task);

}  // namespace shoal
