#pragma once

#include <string>

#include "options/settings.h"
#include "shoal/report.h"

namespace shoal {

/// From a .shoal or EG file to either. With the option `id`, one net of a fleet goes to an EG file.
Report convert_model(const std::string& in, const std::string& out, const Settings& settings);

}  // namespace shoal
