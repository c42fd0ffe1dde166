#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace shoal {

/// The item of `sorted` that has this id, or null.
template <class Item>
const Item* find_by_id(const std::vector<Item>& sorted, std::string_view id) {
  const auto found = std::ranges::lower_bound(sorted, id, {}, &Item::id);
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

}  // namespace shoal
