#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table/columns.h"

namespace shoal {

/// What a column of numbers holds, as far as choosing features needs to know.
struct NumberProfile {
  explicit NumberProfile(const Column& column);

  Index present = 0;
  bool constant = true;
  bool counts_rows = true;  ///< 0, 1, 2, ... or 1, 2, 3, ...
};

/// The distinct values of a text column, by level_key(), with the missing marks set aside.
struct TextProfile {
  struct Value {
    std::string_view text;  ///< The shortest of its spellings. Points into the column.
    Index count = 0;
    Index code = 0;
  };

  /// With `verbatim`, each text is a value of its own, even a mark.
  TextProfile(const Column& column, const MissingMarks& marks, bool verbatim = false);

  Index missing = 0;
  Index present = 0;
  std::vector<Value> values;  ///< In order of appearance.
};

/// Whether a name such as `id`, `row_no` or `CustomerID` says that its column only labels rows.
bool names_a_row_label(const std::string& name);

/// Whether all its values are whole numbers and none repeats.
bool distinct_whole_numbers(const Column& column);

/// How many distinct values the column has, if those are at most `most` and all whole numbers.
std::optional<Index> count_whole_numbers(const Column& column, Index most);

/// Throws if the text is really numbers, with words among them or a unit after them. A target,
/// whose kind sets the task, is held to this more strictly.
void refuse_numbers_in_text(const Column& column, const TextProfile& profile, const Frame& frame,
                            bool is_target);

/// Adds a warning if two values differ only in case, width or punctuation.
void warn_of_near_spellings(const Column& column, const TextProfile& profile, const Frame& frame,
                            std::vector<std::string>& warnings);

}  // namespace shoal
