#pragma once

#include <string>

#include "api/options/settings.h"
#include "shoal/report.h"

namespace shoal {

/// Writes the table of a file or folder, with its text, in a format of write_table(). Numbers keep
/// all their digits, and codes such as 007 stay text.
Report convert_table(const std::string& in, const std::string& out, const Settings& settings);

}  // namespace shoal
