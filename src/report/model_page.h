#pragma once

#include <span>
#include <string>

#include "model/fleet.h"

namespace shoal {

/// The HTML report on these entries of a model that does not forecast.
std::string model_page(const Fleet& fleet, std::span<const Entry> entries,
                       std::span<const std::string> warnings);

}  // namespace shoal
