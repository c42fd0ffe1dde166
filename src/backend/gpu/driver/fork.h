#pragma once

#include <string_view>

namespace shoal {

/// Why this process cannot use a GPU, if it was forked from one that had called this; else empty.
/// The vendors' threads and locks do not survive a fork.
std::string_view fork_problem();

}  // namespace shoal
