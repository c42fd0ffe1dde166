#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/csv_layout.h"
#include "io/frame.h"

namespace shoal {

/// Tells rows of data from headers, units and notes, by comparing a record with a file's first
/// rows. A record that could be either counts as data. "Values" are numbers and dates.
class RecordClassifier {
 public:
  using Fields = std::span<const std::string>;
  enum class Header { no, same, different };
  /// What comes right before a record.
  enum class After { row, blank, note };

  /// `start` is the text that gave the layout.
  RecordClassifier(std::string_view start, const CsvLayout& layout, const CsvRequest& request);

  /// Whether the record is the header again, or one with most of its names.
  [[nodiscard]] Header as_header(Fields fields) const;
  /// For a record right under a header: whether it holds units, or is a comment.
  [[nodiscard]] bool is_subheading(Fields fields) const;
  /// Whether it has only words where rows have values, its first cell too: `Unit,%` above years.
  [[nodiscard]] bool starts_with_key(Fields fields) const;
  /// For a record with no data after it.
  [[nodiscard]] bool is_note(Fields fields, After after) const;
  /// Whether it has the wrong number of fields, or a word in a column of values.
  [[nodiscard]] bool is_malformed(Fields fields) const;

  /// Whether some column holds values, so that no row can be mistaken for the header.
  [[nodiscard]] bool has_values() const;
  /// The columns whose names could not be cells of numbers.
  [[nodiscard]] const std::vector<Index>& word_named() const { return word_named_; }
  /// As they are written.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

 private:
  /// What the first rows have in one column.
  struct Profile {
    bool values = false;   ///< Most of its cells are.
    bool dates = false;    ///< Most of those values are,
    bool numbers = false;  ///< or else these.
    bool repeats = false;  ///< Some text comes twice.
    bool words = false;
    bool labels = false;
    bool sentences = false;
  };
  struct CellCounts {
    Index filled = 0;
    Index fitting = 0;
    Index clashing = 0;  ///< In columns of values, and no value of their kind.
  };

  void learn(const std::vector<std::vector<std::string>>& records);
  [[nodiscard]] Profile profile(Index column) const;
  /// Whether it is a value, and neither a number among dates nor a date among numbers.
  [[nodiscard]] bool is_value(Index column, std::string_view cell) const;
  [[nodiscard]] bool is_known(Index column, std::string_view cell) const;
  /// Whether it is a value where those belong, a missing mark, or a text that the column has.
  [[nodiscard]] bool fits(Index column, std::string_view cell) const;
  [[nodiscard]] CellCounts count(Fields fields) const;
  [[nodiscard]] bool is_ragged(Fields fields) const;
  [[nodiscard]] bool is_label(Index column, std::string_view cell) const;
  [[nodiscard]] bool is_sentence(Index column, std::string_view cell) const;
  [[nodiscard]] bool is_lone_note(Index column, std::string_view cell, After after) const;
  [[nodiscard]] bool has_other_separator(Fields fields) const;
  [[nodiscard]] bool holds_units(Fields fields) const;

  const CsvLayout& layout_;
  const MissingMarks& missing_;
  bool every_row_;
  Index width_;
  std::vector<std::string> header_;
  ColumnFinder finder_;
  std::vector<Index> word_named_;
  Dictionary titles_;  ///< The first cell of each line above the header.
  std::vector<Profile> profiles_;
  Dictionary known_;        ///< Each text of the first rows, after its column's number.
  Index usual_filled_ = 0;  ///< How many cells those rows fill.
};

}  // namespace shoal
