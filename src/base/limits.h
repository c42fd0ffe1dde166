#pragma once

#include "base/index.h"

// The limits that several readers share. docs/reference/limits.md lists all.

namespace shoal {

constexpr Index kMostColumns = 10'000'000;
constexpr Index kMostHiddenLayers = 1'000;
/// Of an ensemble.
constexpr Index kMostMembers = 1'000'000;

}  // namespace shoal
