#pragma once

#include <string>

#include "api/options/settings.h"
#include "shoal/report.h"

namespace shoal {

/// From a .shoal or EG file to either, to ONNX or to a C header. For all but .shoal, the option
/// `id` picks one net of a fleet.
Report convert_model(const std::string& in, const std::string& out, const Settings& settings);

}  // namespace shoal
