#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/export/c_header.h"
#include "model/export/manifest.h"

// Models for other programs to run: ONNX graphs and C headers.

namespace shoal {

/// Whether it ends in .onnx or .h.
bool names_export(const std::string& path);

struct Exported {
  std::vector<std::string> files;
  Manifest manifest;  ///< Of the first file.
  /// For headers: the first one's prefix, and the most that any of them takes.
  std::string prefix;
  std::optional<c99::Footprint> footprint;
  std::vector<std::string> without_net;  ///< Ids that got no file.
  /// Series that, as trained on, are shorter than the history which their files need.
  std::vector<std::string> too_short;
};

/// Writes the files that save_model() would for Encog, or throws and writes none.
Exported export_model(const TrainedModel& model, const std::string& path,
                      const std::optional<std::string>& id = std::nullopt);

}  // namespace shoal
