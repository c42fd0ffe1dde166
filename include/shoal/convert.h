#pragma once

#include <filesystem>

#include "shoal/options.h"
#include "shoal/report.h"

namespace shoal {

/// Writes the file `in` again as the kind that the extension of `out` names: data as .csv, .egb or
/// .npy, and a model as .shoal or .eg, or for other programs to run as .onnx or a C header, .h.
/// `out` appears whole or not at all, and never in place of `in`.
///
/// For data, the options `target`, `features`, `ignore` and `weight` choose a record's ideals,
/// inputs and significance, and `shape` lays out an array's rows. For a fleet, `id` chooses one
/// net.
SHOAL_API Report convert(const std::filesystem::path& in_path,
                         const std::filesystem::path& out_path, const Options& options = {});

}  // namespace shoal
