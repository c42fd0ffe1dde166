#pragma once

#include <string>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

/// Warns of repeated rows, and of ids that look like one series which changed its spelling: `1` and
/// `1.0`, or `North` and `north`, where the one starts after the other has ended.
///
/// Throws if the copies look like the entries of a log, which are to be added up.
void warn_of_rows_in_time(const Encoder& encoder, const Groups& groups, const Times& times,
                          std::vector<std::string>& warnings);

}  // namespace shoal
