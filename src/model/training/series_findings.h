#pragma once

#include "model/training/problem.h"

namespace shoal {

/// What to tell the user about the series that were trained, after the `doubts` so far. Throws if
/// no net was trained.
Findings series_findings(const Schema& schema, std::span<const GroupModel* const> groups,
                         bool expects_held_out, std::vector<std::string> doubts);

}  // namespace shoal
