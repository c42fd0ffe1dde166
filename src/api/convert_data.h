#pragma once

#include <optional>
#include <string>

#include "api/options/settings.h"
#include "shoal/report.h"

namespace shoal {

enum class DataFormat { csv, egb, npy };

/// Writes the numbers of a file or folder as records, a piece at a time. With
/// `by_position`, the file's columns are exactly so many inputs and then ideals, whatever their
/// names.
Report convert_data(const std::string& in, const std::string& out, DataFormat format,
                    const Settings& settings, std::optional<RecordLayout> by_position = {});

}  // namespace shoal
