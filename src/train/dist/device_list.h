#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/precision.h"
#include "train/dist/transport.h"
#include "train/dist/worker.h"

namespace shoal {

struct DeviceOptions {
  std::vector<std::string> names;  ///< In the user's order. None for `auto`.
  std::optional<int> threads;
  Precision precision = Precision::exact;

  /// Unless they are given, they are the rank's share of the cores that the job may use.
  [[nodiscard]] int threads_for(const Transport::RankInfo& place = {}) const;
};

/// The named devices. For `auto` it is the CPU, and this rank's share of its machine's cards.
DeviceList device_list_of(const DeviceOptions& options, const Transport::RankInfo& place);

}  // namespace shoal
