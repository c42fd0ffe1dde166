#pragma once

#include <string_view>

#include "io/safetensors.h"

// What each of shoal's safetensors files says about itself: its format, its version and a checksum.

namespace shoal {

constexpr std::string_view kModelFile = "shoal";
constexpr std::string_view kSearchFile = "shoal-search";

/// Nothing in the file may change afterwards.
void seal(TensorFile& file, std::string_view format, int version);

/// Returns the file's version, from 1 to `newest`. Throws an Error that continues "cannot load
/// ...:" if it is of another format, is newer, or has been altered.
int check_seal(TensorFile& file, std::string_view format, int newest);

}  // namespace shoal
