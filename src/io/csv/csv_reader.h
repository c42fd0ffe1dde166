#pragma once

#include <string>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/csv/byte_source.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"

namespace shoal {

/// Reads a CSV file ("-" is standard input) in one pass on all threads, holding only a block of its
/// text for each. The result does not depend on how many there are.
///
/// Throws an Error that names the line for a malformed file, and one for a file with no rows.
Frame read_csv(const std::string& path, const CsvRequest& request, ThreadPool& pool, Meter& meter);

/// The same for bytes from anywhere else, such as a member of an archive.
Frame read_csv(ByteSource bytes, const CsvRequest& request, ThreadPool& pool, Meter& meter);

/// Drops a spreadsheet's row of totals, and a short footer after it, with a warning. The last row
/// is one if it is labelled so as no other is, or if its numbers are their columns' sums. An
/// earlier row needs both a label and a sum. If it `keeps` every row, it only warns.
void handle_totals_row(Frame& frame, bool keeps);

}  // namespace shoal
