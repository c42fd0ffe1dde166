#pragma once

#include <functional>

#include "model/trained_model.h"

namespace shoal {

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

}  // namespace shoal
