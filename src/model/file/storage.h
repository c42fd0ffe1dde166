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

struct IdNet {
  std::string id;
  bool is_trained = false;
};
struct IdFile {
  std::string id;
  std::string path;
};

/// For a format that holds one net: a file for each of `nets` that is trained. That is `path`
/// itself if the one net was `chosen` or has no id. Otherwise it is `NAME.ID.EXTENSION`, with the
/// id's other characters than letters, digits, `_` and `-` as %XX. Throws if none is trained.
std::vector<IdFile> files_for_ids(const TrainedModel& model, std::span<const IdNet> nets,
                                  const std::string& path, bool chosen);

/// Writes each file whole, and none unless `content` can give all. It may ask twice for one.
/// Returns their paths.
std::vector<std::string> write_files(std::span<const IdFile> files,
                                     const std::function<std::string(const IdFile&)>& content);

/// Returns the files that it wrote, each whole or not at all. An EG file holds one net, so a fleet
/// gives that of `id`, or else its files_for_ids().
std::vector<std::string> save_model(const TrainedModel& model, const std::string& path,
                                    const std::optional<std::string>& id = std::nullopt);

}  // namespace shoal
