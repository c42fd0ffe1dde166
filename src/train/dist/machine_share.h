#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/resource_limits.h"
#include "train/dist/device_list.h"

// How the ranks of one machine divide its cores and cards. A launcher may have given each rank some
// of its own, or the same to all, so each tells the others what it can reach.

namespace shoal {

/// What one rank can reach.
struct RankResources {
  /// Of this process. It loads the GPU drivers if the machine seems to have a card.
  static RankResources find(const DeviceOptions& options);

  std::vector<int> cores{};
  std::vector<CpuQuota> quotas{};
  std::vector<std::string> card_ids{};    ///< Fastest first,
  std::vector<std::string> identities{};  ///< and the GpuInfo::identity of each.
  bool names_cards = false;               ///< With --device, so that it uses them in any case.
  std::string card_problem{};

  void serialize(auto& archive) {
    archive(cores, quotas, card_ids, identities, names_cards, card_problem);
  }
};

/// The share of ranks[own]. Each core and card goes to one of the ranks that can reach it, and each
/// rank gets at least one thread.
MachineShare share_of_machine(std::span<const RankResources> ranks, Index own);

}  // namespace shoal
