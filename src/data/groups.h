#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/columns.h"

namespace shoal {

/// A table's rows by id, each id's in file order, however they were interleaved.
///
/// An id is the text of the --by column. With several columns it is their texts as a line of CSV,
/// and with none it is "" for all rows.
class Groups {
 public:
  Groups(Columns& table, std::span<const std::string> by);

  [[nodiscard]] Index size() const { return ids_.size(); }
  [[nodiscard]] std::string_view id(Index group) const { return ids_[group]; }
  [[nodiscard]] Index row_count(Index group) const { return starts_[group + 1] - starts_[group]; }
  [[nodiscard]] std::vector<Index> rows(Index group) const;

  /// All groups, in the order that keeps threads busy to the end.
  [[nodiscard]] std::vector<Index> longest_first() const;

 private:
  Dictionary ids_;
  std::vector<Index> starts_;
  std::vector<Index> order_;  ///< Empty if the file is grouped already.
};

/// The texts of the `columns` columns that make up an id.
std::vector<std::string> split_id(const std::string& id, std::size_t columns);

}  // namespace shoal
