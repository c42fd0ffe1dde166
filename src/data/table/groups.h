#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table/columns.h"
#include "data/time/times.h"

namespace shoal {

/// A table's rows by id, each id's in file order or time order, however they were interleaved.
///
/// An id is the text of the --by column. With several columns it is their texts as a line of CSV,
/// and with none it is "" for all rows.
///
/// With a `sequence` column, an id has one sequence after another, in the order in which they first
/// appear, and the order of the file or of time holds within each.
class Groups {
 public:
  /// A row that is in no group, because an earlier one stands for it.
  struct Repeat {
    Index row;
    Index first;
    bool is_copy;  ///< Or else it is in the hour that a clock change repeats.
  };

  /// With `times`, throws if an id, or a sequence, has two different rows at one time, unless
  /// clocks were put back then. With `one_row_a_time`, the second of those is a Repeat too.
  Groups(Columns& table, std::span<const std::string> by, const Times* times = nullptr,
         const std::optional<std::string>& sequence = {}, bool one_row_a_time = false);

  [[nodiscard]] Index size() const { return ids_.size(); }
  [[nodiscard]] std::string_view id(Index group) const { return ids_[group]; }
  [[nodiscard]] std::optional<Index> find(std::string_view id) const { return ids_.find(id); }
  [[nodiscard]] Index row_count(Index group) const { return starts_[group + 1] - starts_[group]; }
  [[nodiscard]] std::vector<Index> rows(Index group) const;
  /// With no sequence column, each row is one.
  [[nodiscard]] Index sequence_count(Index group) const {
    return sequences_.empty() ? row_count(group) : sequences_[group];
  }
  /// The most rows that one sequence has.
  [[nodiscard]] Index longest_sequence() const { return longest_sequence_; }

  [[nodiscard]] std::span<const Repeat> repeats() const { return repeats_; }

  /// All groups, in the order that keeps threads busy to the end.
  [[nodiscard]] std::vector<Index> longest_first() const;
  /// All groups by their ids, an order which the file's does not affect.
  [[nodiscard]] std::vector<Index> sorted() const;

  /// For each row, the one before it in its group or sequence; a first row gets itself.
  [[nodiscard]] std::vector<Index> previous_rows() const;

 private:
  void gather(Columns& table, std::span<const std::string> by);
  [[nodiscard]] std::span<Index> own_order(Index group) {
    return std::span(order_).subspan(starts_[group], row_count(group));
  }
  void remove_repeats();
  /// Puts each sequence's rows together, and calls `each` with them. `numbers` is -1 for each
  /// name, before and after.
  void gather_sequences(Index group, const Column& names, std::vector<Index>& numbers,
                        const std::function<void(std::span<Index>)>& each);

  Dictionary ids_;
  std::vector<Index> starts_;
  std::vector<Index> order_;          ///< Empty if the file is grouped already.
  std::vector<Index> sequences_;      ///< Of each group.
  std::vector<bool> opens_sequence_;  ///< For each row.
  std::vector<Repeat> repeats_;
  Index longest_sequence_ = 1;
};

/// The texts of the `columns` columns that make up an id.
std::vector<std::string> split_id(const std::string& id, std::size_t columns);

}  // namespace shoal
