#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/csv_cursor.h"
#include "io/csv/csv_layout.h"
#include "io/csv/field_cache.h"
#include "io/frame.h"

namespace shoal {

/// How a column's cells are being read.
enum class CellMode {
  skip,
  text,
  open,   ///< Only whole numbers and missing values so far, which suit every other mode.
  point,  ///< Numbers with a decimal point.
  comma,  ///< Numbers with a decimal comma.
};

/// A run of lines, parsed apart from all others. Rows and lines count from 0 within it.
class CsvBlock {
 public:
  struct Cells {
    std::vector<Packed> numbers;
    std::vector<std::int16_t> tails;
    std::vector<Index> missing_rows;
    std::optional<BadCell> bad_cell;
    bool has_percent_sign = false;
    std::vector<Dictionary::Code> codes;
    Dictionary texts;  ///< Trimmed, but not yet canonical.
  };
  struct Fault {
    Index line;
    std::string message;
  };

  CsvBlock(const CsvLayout& layout, const CsvRequest& request)
      : layout_(layout),
        missing_(request.missing),
        every_row_(request.every_row),
        exact_(request.exact) {}

  /// Parses `text` until it ends, a record is at fault, or an open column needs a mode. It throws
  /// nothing, because a block that starts inside quotes gives nonsense and is parsed again.
  void parse();

  std::string text;
  std::vector<CellMode> modes;

  std::vector<Cells> columns;  ///< May hold cells beyond `rows`.
  Index rows = 0;
  Index lines = 0;
  Index blank_rows = 0;            ///< Skipped.
  Index filled_rows = 0;           ///< Up to the last row that has a value.
  std::size_t last_row_begin = 0;  ///< Where that row is in `text`.
  std::size_t last_row_end = 0;
  std::vector<LineRun> line_runs;
  std::size_t used = 0;  ///< Less than all of `text` if its last record is still inside quotes.
  std::optional<Fault> fault;
  bool needs_modes = false;

 private:
  using Then = CsvCursor::Then;

  Then parse_record(CsvCursor& cursor);
  /// As many in a row as there are, from column `first` on. If there are any, it sets `then`.
  Index parse_short_decimals(CsvCursor& cursor, Index first, Then& then);
  Then parse_number(CsvCursor& cursor, CellMode mode, Cells& cells);
  Then parse_unusual_number(CsvCursor& cursor, CellMode mode, Cells& cells);
  void add_empty_cells(Index first);
  void add_number(double value, Cells& cells) const {
    cells.numbers.emplace_back(value);
    if (exact_) [[unlikely]]
      cells.tails.push_back(Packed::tail_of(value));
  }
  void add_missing(Cells& cells) const;
  Then parse_text(CsvCursor& cursor, Index column);

  const CsvLayout& layout_;
  const MissingMarks& missing_;
  bool every_row_;
  bool exact_;
  FieldCache cache_;
};

/// Whether an open column can take `cell` and stay open.
bool suits_any_mode(std::string_view cell, const MissingMarks& missing);

}  // namespace shoal
