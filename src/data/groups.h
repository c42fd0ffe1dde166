#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/columns.h"
#include "data/times.h"

namespace shoal {

/// A table's rows by id, each id's in file order or time order, however they were interleaved.
///
/// An id is the text of the --by column. With several columns it is their texts as a line of CSV,
/// and with none it is "" for all rows.
class Groups {
 public:
  /// With `times`, throws if an id has two rows at one time.
  Groups(Columns& table, std::span<const std::string> by, const Times* times = nullptr);

  [[nodiscard]] Index size() const { return ids_.size(); }
  [[nodiscard]] std::string_view id(Index group) const { return ids_[group]; }
  [[nodiscard]] std::optional<Index> find(std::string_view id) const { return ids_.find(id); }
  [[nodiscard]] Index row_count(Index group) const { return starts_[group + 1] - starts_[group]; }
  [[nodiscard]] std::vector<Index> rows(Index group) const;

  /// All groups, in the order that keeps threads busy to the end.
  [[nodiscard]] std::vector<Index> longest_first() const;
  /// All groups by their ids, an order which the file's does not affect.
  [[nodiscard]] std::vector<Index> sorted() const;

  /// For each row, the one before it in its group; a group's first row gets itself.
  [[nodiscard]] std::vector<Index> previous_rows() const;

 private:
  void gather(Columns& table, std::span<const std::string> by);
  void sort_by(const Times& times, const Frame& frame, const Column& time, bool has_ids);

  Dictionary ids_;
  std::vector<Index> starts_;
  std::vector<Index> order_;  ///< Empty if the file is grouped already.
};

/// The texts of the `columns` columns that make up an id.
std::vector<std::string> split_id(const std::string& id, std::size_t columns);

}  // namespace shoal
