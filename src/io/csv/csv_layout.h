#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/csv/csv_request.h"

namespace shoal {

/// Where a file's table starts and how its fields are separated.
struct CsvLayout {
  char separator = ',';
  /// A column with no name is called column1, column2, ... by its place.
  std::vector<std::string> names;
  Index least_fields = 0;         ///< A row may leave out unnamed columns at the end.
  Index header_line = 0;          ///< From 1; 0 if there is none.
  Index title_lines = 0;          ///< Lines of text above the table.
  std::size_t header_offset = 0;  ///< Where the data starts if there is none.
  std::size_t data_offset = 0;
  Index data_line = 1;
};

/// Works out the layout from the first lines of the file that messages call `source`.
CsvLayout find_layout(std::string_view start, const CsvRequest& request, const std::string& source);

/// For messages: "commas", "tabs".
std::string separator_name(char separator);

}  // namespace shoal
