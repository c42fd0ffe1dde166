#pragma once

#include "data/series/series.h"
#include "data/table/schema.h"

namespace shoal {

/// `series`, in which a known input that has no value at a step ahead has the median of its latest
/// values in the history. Its last value would not do, as that may be a promotion's.
Series with_usual_plan(const Schema& schema, Series series);

}  // namespace shoal
