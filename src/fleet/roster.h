#pragma once

#include <string>
#include <vector>

#include "crew/lane.h"
#include "crew/wire.h"
#include "options/settings.h"

namespace shoal {

/// Those of --device, in their order. None for `auto`.
std::vector<std::string> named_devices(const Settings& settings);

/// Unless they are given, the ranks of one machine share its cores.
int threads_of(const Settings& settings, const Wire::Place& place);

/// The named devices. For `auto` it is the CPU, and this rank's share of its machine's cards.
Roster roster_of(const Settings& settings, const Wire::Place& place);

}  // namespace shoal
