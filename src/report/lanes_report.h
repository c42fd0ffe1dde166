#pragma once

#include <span>
#include <string>

#include "crew/lane.h"
#include "model/schema_json.h"

namespace shoal {

/// Each device's share of a job's work, and its idle time.
std::string lanes_text(std::span<const LaneAccount> lanes);
Json lanes_json(std::span<const LaneAccount> lanes);

}  // namespace shoal
