#pragma once

#include <span>
#include <string>

#include "crew/lane.h"
#include "model/schema_json.h"

namespace shoal {

/// Each device's share of a job's work, and its idle time.
std::string lanes_text(std::span<const LaneAccount> lanes);
/// Whether there were several, and the first did nearly all.
bool is_one_sided(std::span<const LaneAccount> lanes);
Json lanes_json(std::span<const LaneAccount> lanes);

}  // namespace shoal
