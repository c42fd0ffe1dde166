#pragma once

#include <memory>
#include <optional>

#include "data/series/series.h"
#include "data/table/dataset.h"

namespace shoal {

/// The rows of `data`, which were read for `use`, and after them those of its Hierarchy's totals. A
/// total has a row at each time at which one of its series has.
///
/// Its targets are as TargetSums has them, with wild values taken as unknown. Of other numbers it
/// has the mean, and of a text the value that most of its series have, if there is one.
///
/// No row after `cutoff` affects a total's rows up to it. Throws for an id that looks like a total.
std::unique_ptr<Dataset> with_totals(const Dataset& data, const Reading& reading, Use use,
                                     std::optional<Gaps> gaps, ThreadPool& pool,
                                     std::optional<Tick> cutoff = {});

}  // namespace shoal
