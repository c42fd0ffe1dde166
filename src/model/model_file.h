#pragma once

#include <string>

#include "model/fleet.h"

namespace shoal {

/// The version of the format that docs/model-file.md describes. Every later release reads it.
constexpr int kModelFormat = 1;

/// Replaces `path` only once the new file is complete.
void save_fleet(const Fleet& fleet, const std::string& path);
std::string fleet_bytes(const Fleet& fleet);

/// Throws for a file that is cut off, altered, of another kind or from a newer release.
Fleet load_fleet(const std::string& path);
/// `source` is what messages call the bytes.
Fleet parse_fleet(std::string_view bytes, std::string_view source);

}  // namespace shoal
