#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/cell.h"
#include "io/frame.h"

// Columns from values that a caller has in memory.

namespace shoal {

/// As a file's header would give it.
std::string column_name(std::string_view name);

/// Builds a column of numbers. One beyond the limit is a bad cell, as in a file. Whole numbers too
/// long for a Packed also keep their digits as the column's text, since they may be ids or times,
/// and booleans keep the words that a file would have.
class NumberColumn {
 public:
  explicit NumberColumn(std::string_view name, Index room = 0);

  /// NaN is a missing value.
  void add(double value) {
    if (std::abs(value) < Packed::kExactBelow && !is_spelled_) [[likely]] {
      column_.numbers.emplace_back(value);
    } else {
      add_unusual(value);
    }
  }
  void add(std::int64_t value);
  void add(std::uint64_t value);
  /// A whole number of any length, in its shortest spelling.
  void add_digits(std::string_view digits);
  void add(bool value) { add_spelled(value ? 1 : 0, kTruths[value ? 1 : 0]); }

  [[nodiscard]] Column finish() && { return std::move(column_); }

 private:
  void add_unusual(double value);
  void add_spelled(double value, std::string_view digits);

  Column column_;
  bool is_spelled_ = false;
  bool can_spell_ = true;  ///< No long number so far has lost digits on its way here.
};

/// Throws for a repeated name, or another number of rows than the frame's other columns have.
void add_column(Frame& frame, Column column);

/// The column with this name. Throws if there is none, or if it is not of `kind`.
const Column& column_of(const Frame& frame, std::string_view name,
                        std::optional<Column::Kind> kind = std::nullopt);

/// A frame that views a row-major array as read_npy() does a file. `decode` reads one of its
/// values, or is null for doubles.
Frame view_array(const void* values, Index value_bytes, MappedNumbers::Decoder decode,
                 std::span<const Index> shape);

/// Makes each number that is among `marks` a missing one, as a file's reader does.
void mask_marked_numbers(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter);

}  // namespace shoal
