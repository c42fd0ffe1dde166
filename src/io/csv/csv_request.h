#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/index.h"
#include "io/cell.h"

namespace shoal {

/// What the caller knows about a CSV file. The reader works out the rest.
struct CsvRequest {
  std::optional<std::string> encoding;  ///< As iconv names it.
  std::optional<char> separator;
  std::optional<char> decimal;
  /// Settles `1,234` only where nothing in the file does.
  std::optional<char> likely_decimal;
  /// The line of the column names, from 1; 0 if there is none.
  std::optional<Index> header_line;
  MissingMarks missing;
  /// A prediction is owed for every row, even one that looks like a total or has only empty
  /// cells, unless only such empty ones follow it.
  bool every_row = false;
  bool exact = false;  ///< Columns also get their Column::tails.

  // Columns by name. A line that holds these names is the header.
  std::vector<std::string> as_text;
  std::vector<std::string> as_numbers;
  std::vector<std::string> as_found;
  std::vector<std::string> skipped;
  bool skip_others = false;

  // The roles of some of those columns, which help to tell the last rows of series from a footer.
  std::vector<std::string> ids;
  std::vector<std::string> times;
  std::vector<std::string> targets;
};

}  // namespace shoal
