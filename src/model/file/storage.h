#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/trained_model.h"

// A model's files, of whichever kind.

namespace shoal {

/// From a .shoal file or an Encog network, whatever its name.
TrainedModel load_model(const std::string& path);

/// Whether save_model() writes Encog's format to `path`: by its name, or since it holds a network.
bool names_eg_file(const std::string& path);

/// Returns the files that it wrote, each whole or not at all. An EG file holds one net, so a fleet
/// gives that of `id`, or else its files_for_ids().
std::vector<std::string> save_model(const TrainedModel& model, const std::string& path,
                                    const std::optional<std::string>& id = std::nullopt);

}  // namespace shoal
