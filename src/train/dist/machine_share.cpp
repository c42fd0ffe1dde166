#include "train/dist/machine_share.h"

#include <algorithm>
#include <map>

#include "backend/gpu/registry.h"

namespace shoal {
namespace {

/// Gives each item to the rank with the fewest so far, of those that list it.
template <class Item>
std::map<Item, Index> owners_of(const std::vector<std::vector<Item>>& lists) {
  std::map<Item, std::vector<Index>> listed_by;
  std::vector<Item> order;
  for (Index rank = 0; rank < std::ssize(lists); ++rank) {
    for (const Item& item : lists[rank]) {
      if (listed_by[item].empty()) order.push_back(item);
      listed_by[item].push_back(rank);
    }
  }
  // Those with the least choice go first, and the rest then even the shares out.
  std::ranges::stable_sort(order, {}, [&](const Item& item) { return listed_by[item].size(); });
  std::vector<Index> counts(lists.size());
  std::map<Item, Index> owners;
  for (const Item& item : order) {
    const Index owner =
        std::ranges::min(listed_by[item], {}, [&](Index rank) { return counts[rank]; });
    ++counts[owners[item] = owner];
  }
  return owners;
}

int core_share(std::span<const RankResources> ranks, Index own) {
  std::vector<std::vector<int>> lists;
  for (const RankResources& rank : ranks) lists.push_back(rank.cores);
  Index cores =
      std::ranges::count_if(owners_of(lists), [&](const auto& core) { return core.second == own; });
  for (const CpuQuota& quota : ranks[own].quotas) {
    const auto is_under_it = [&](const RankResources& rank) {
      return std::ranges::count(rank.quotas, quota.cgroup, &CpuQuota::cgroup) > 0;
    };
    const Index sharers = std::ranges::count_if(ranks, is_under_it);
    const Index earlier = std::ranges::count_if(ranks.first(own), is_under_it);
    cores = std::min(cores, ceil_div(std::max<Index>(0, quota.cores - earlier), sharers));
  }
  return static_cast<int>(std::max<Index>(1, cores));
}

std::vector<std::string> card_share(std::span<const RankResources> ranks, Index own) {
  const auto is_named = [&](const std::string& identity) {
    return std::ranges::any_of(ranks, [&](const RankResources& rank) {
      return rank.names_cards && std::ranges::count(rank.identities, identity) > 0;
    });
  };
  std::vector<std::vector<std::string>> lists;
  for (const RankResources& rank : ranks)
    std::erase_if(lists.emplace_back(rank.identities), is_named);
  const std::map<std::string, Index> owners = owners_of(lists);
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < ranks[own].card_ids.size(); ++i) {
    const auto card = owners.find(ranks[own].identities[i]);
    if (card != owners.end() && card->second == own) ids.push_back(ranks[own].card_ids[i]);
  }
  return ids;
}

}  // namespace

RankResources RankResources::find(const DeviceOptions& options) {
  RankResources own{.cores = allowed_cores(),
                    .quotas = cpu_quotas(),
                    .card_ids = options.names,
                    .names_cards = !options.names.empty()};
  std::erase(own.card_ids, "cpu");
  if (!own.names_cards && may_have_a_card()) {
    Cards cards = usable_cards();
    own.card_ids = std::move(cards.ids);
    own.card_problem = std::move(cards.problem);
  }
  for (const std::string& id : own.card_ids) own.identities.push_back(card_identity(id));
  return own;
}

MachineShare share_of_machine(std::span<const RankResources> ranks, Index own) {
  const std::string& problem = ranks[own].card_problem;
  const bool is_said =
      std::ranges::count(ranks.first(own), problem, &RankResources::card_problem) > 0;
  return {core_share(ranks, own), card_share(ranks, own), is_said ? "" : problem};
}

}  // namespace shoal
