#pragma once

#include <string>
#include <vector>

#include "api/options/settings.h"
#include "train/dist/transport.h"
#include "train/dist/worker.h"

namespace shoal {

/// Those of --device, in their order. None for `auto`.
std::vector<std::string> named_devices(const Settings& settings);

/// Unless they are given, the ranks of one machine share its cores.
int threads_of(const Settings& settings, const Transport::RankInfo& place);

/// The named devices. For `auto` it is the CPU, and this rank's share of its machine's cards.
DeviceList device_list_of(const Settings& settings, const Transport::RankInfo& place);

}  // namespace shoal
