#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/fleet.h"
#include "model/schema_json.h"

// A model of either kind, or with `id` one id of it.

namespace shoal {

std::string fleet_text(const Fleet& fleet);
/// That, with its options and a line for each net.
std::string info_text(const Fleet& fleet, const std::optional<std::string>& id);
Json fleet_json(const Fleet& fleet, const std::optional<std::string>& id, bool with_curves);
std::string fleet_page(const Fleet& fleet, const std::optional<std::string>& id,
                       std::span<const std::string> warnings);

}  // namespace shoal
