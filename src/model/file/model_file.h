#pragma once

#include <string>

#include "model/trained_model.h"

namespace shoal {

/// The version of the format that docs/reference/model-file.md describes. Every later release reads
/// it.
constexpr int kModelFormat = 1;

/// Replaces `path` only once the new file is complete.
void save_model_file(const TrainedModel& model, const std::string& path);
std::string model_bytes(const TrainedModel& model);

/// Throws for a file that is cut off, altered, of another kind or from a newer release.
TrainedModel load_model_file(const std::string& path);
/// `source` is what messages call the bytes.
TrainedModel parse_model(std::string_view bytes, std::string_view source);

}  // namespace shoal
