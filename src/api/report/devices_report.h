#pragma once

#include <span>
#include <string>

#include "backend/gpu/gpu.h"
#include "model/file/schema_json.h"

namespace shoal {

/// A table of those that can be used, with each card once, and then the others with their problems.
std::string devices_text(std::span<const GpuInfo> devices);
Json devices_json(std::span<const GpuInfo> devices);

}  // namespace shoal
