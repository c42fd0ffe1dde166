#pragma once

#include "base/examples.h"
#include "data/series/target_history.h"
#include "data/table/schema.h"
#include "data/time/times.h"

namespace shoal {

/// "-9999 at 2024-03-01 and 4 more", or nothing if the history has no wild values.
std::string describe_wild(const Schema& schema, const TargetHistory& past, const Times& times);

/// The warning about the series that have some.
std::string wild_warning(const Examples& series, bool has_ids);

}  // namespace shoal
