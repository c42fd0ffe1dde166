#pragma once

#include <span>
#include <string>

#include "model/fleet.h"
#include "model/schema_json.h"

namespace shoal {

// Each describes `entries`, which are all of the fleet's or just some.

/// How each column is read, the nets, how their training ended, and their scores.
std::string model_text(const Fleet& fleet, std::span<const Entry> entries);

/// A line for each net.
std::string nets_text(const Fleet& fleet, std::span<const Entry> entries);

Json model_json(const Fleet& fleet, std::span<const Entry> entries, bool with_curves);

}  // namespace shoal
