#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fleet.h"

// A model's files, of whichever kind.

namespace shoal {

/// From a .shoal file or an Encog network, whatever its name.
Fleet load_model(const std::string& path);

/// Whether save_model() writes Encog's format to `path`: by its name, or since it holds a network.
bool names_eg_file(const std::string& path);

/// Returns the files that it wrote, each whole or not at all.
///
/// An EG file holds one net. So a fleet gives the net of `id`, or else one file for each id that
/// has a net: `NAME.ID.eg`, with the id's other characters than letters, digits, `_` and `-` as
/// %XX.
std::vector<std::string> save_model(const Fleet& fleet, const std::string& path,
                                    const std::optional<std::string>& id = std::nullopt);

}  // namespace shoal
