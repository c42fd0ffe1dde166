#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dictionary.h"

namespace shoal {

/// What the id of a total has in the columns that it sums over.
constexpr std::string_view kSummed = "*";

/// Series and their totals as a tree. With ids of region and store, the total `north,*` has the
/// stores of that region as its parts, and `*,*` has the regions.
///
/// The nodes are the series in order of id, and then the totals, each after all of its parts. The
/// last is the whole.
class Hierarchy {
 public:
  static constexpr Index kNoParent = -1;

  /// `ids` are distinct, have so many columns, and have kSummed in none.
  Hierarchy(std::vector<std::string> ids, std::size_t columns);

  [[nodiscard]] Index size() const { return ids_.size(); }
  /// The nodes that are no totals.
  [[nodiscard]] Index series() const { return series_; }
  [[nodiscard]] std::string_view id(Index node) const { return ids_[node]; }
  [[nodiscard]] std::optional<Index> find(std::string_view id) const { return ids_.find(id); }
  [[nodiscard]] Index parent(Index node) const { return parents_[node]; }
  /// The nodes directly below it.
  [[nodiscard]] Index part_count(Index node) const { return part_counts_[node]; }

 private:
  Dictionary ids_;
  Index series_;
  std::vector<Index> parents_;
  std::vector<Index> part_counts_;
};

/// How many of the last columns of an id are kSummed: 0 for a series, and all for the whole.
Index summed_columns(const std::string& id, std::size_t columns);

/// The id of the total that sums over the last `summed` of these columns.
std::string total_id(std::span<const std::string> parts, Index summed);

}  // namespace shoal
