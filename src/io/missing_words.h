#pragma once

#include <array>

namespace shoal {

/// What means no value in any column, unless the user lists other marks.
constexpr std::array kMissingWords{"NA",   "?",    "N/A",  "n/a",  "NaN", "nan",
                                   "NULL", "null", "#N/A", "<NA>", "\\N", "NaT"};

}  // namespace shoal
