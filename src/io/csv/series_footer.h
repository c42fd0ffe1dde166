#pragma once

#include <string>

#include "io/csv/csv_request.h"
#include "io/frame.h"

namespace shoal {

struct SeriesFooter {
  Index rows = 0;       ///< To leave out, at the end.
  std::string warning;  ///< About those, or about a last row that is kept in doubt.
};

/// Finds the lines such as `Printed,2024-03-15,` that end the rows from `first` on, in a file with
/// ids and times. Each has an id that no row of data has, and lacks a time or has nothing else.
/// Throws for one that could be a row, but whose time lies far beyond all others.
SeriesFooter find_series_footer(const Frame& frame, const CsvRequest& request, Index first,
                                bool ends_file);

}  // namespace shoal
