#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

/// What a GPU needs to make a source's rows by itself, which is far less than those rows. Each kind
/// of source has a kernel for that, as backend/gpu/kernels/row_recipes.cl describes.
struct RowRecipe {
  /// Adds an array, and returns its number.
  std::int32_t add(std::span<const float> array) {
    arrays.push_back(array);
    return static_cast<std::int32_t>(arrays.size() - 1);
  }
  /// Adds structs of 32-bit fields to the words.
  template <class Struct>
  void write(std::span<const Struct> values) {
    static_assert(alignof(Struct) == sizeof(std::int32_t));
    const std::size_t first = words.size();
    words.resize(first + values.size_bytes() / sizeof(std::int32_t));
    if (!values.empty()) std::memcpy(&words[first], values.data(), values.size_bytes());
  }
  template <class Struct>
  void write(const Struct& value) {
    write(std::span(&value, 1));
  }

  std::string_view kind;
  /// Borrowed from the source. Equal ones go up once, whichever sources have them.
  std::vector<std::span<const float>> arrays{};
  std::vector<std::int32_t> words{};
  Index scratch = 0;   ///< The floats that the kernel needs to work in.
  Index together = 1;  ///< So many neighbouring rows share work, and one thread should make them.
};

/// For each kind, what gives the text of its kernel.
inline auto& row_kernels() {
  static std::map<std::string_view, std::string (*)()> kernels;
  return kernels;
}

inline bool register_row_kernel(std::string_view kind, std::string (*source)()) noexcept {
  return row_kernels().emplace(kind, source).second;
}

}  // namespace shoal
