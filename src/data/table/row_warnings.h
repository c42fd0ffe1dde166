#pragma once

#include <string>
#include <vector>

#include "data/table/groups.h"

namespace shoal {

/// Warns of repeated rows, and of ids that look like one series which changed its spelling: `1` and
/// `1.0`, or `North` and `north`, where the one starts after the other has ended.
void warn_of_rows_in_time(const Frame& frame, const Groups& groups, const Times& times,
                          std::size_t id_columns, std::vector<std::string>& warnings);

}  // namespace shoal
