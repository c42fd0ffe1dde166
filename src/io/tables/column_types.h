#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"

// Columns that come from no CSV file get the types that they would have in one.

namespace shoal {

/// What a request says about a column.
enum class Wanted { skipped, unnamed, as_found, as_numbers, as_text };

std::vector<Wanted> wanted_columns(std::span<const std::string> names, const CsvRequest& request);

/// Whether some text is a number that would lose a part of its meaning as one: it has a zero in
/// front, as 007 has, or more digits than a double holds.
bool has_numeric_codes(const Column& text);

/// The column of text as the CSV reader takes it: as numbers with the mark `decimal`, or as it is.
Column type_as_csv(Column text, Wanted wanted, char decimal, const CsvRequest& request,
                   ThreadPool& pool);

/// Makes a column of numbers one of text, in which a missing number is empty.
void spell_numbers(Column& column);

}  // namespace shoal
