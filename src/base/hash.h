#pragma once

#include <cstdint>
#include <string_view>

namespace shoal {

/// XXH3, 64 bits. Its values are stable across platforms and versions; seeds and files rely on it.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace shoal
