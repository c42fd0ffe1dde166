#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace shoal {

/// XXH3, 64 bits. Its values are stable across platforms and versions; seeds and files rely on it.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

/// XXH3, 128 bits: enough to stand for the bytes themselves.
std::array<std::uint64_t, 2> wide_hash(std::span<const std::byte> bytes);

/// hash_bytes() of all the pieces end to end.
std::uint64_t hash_pieces(std::span<const std::string_view> pieces, std::uint64_t seed = 0);

/// Of the bytes of a vector or span.
template <class Values>
std::uint64_t hash_values(const Values& values, std::uint64_t seed = 0) {
  return hash_bytes(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())}, seed);
}

}  // namespace shoal
