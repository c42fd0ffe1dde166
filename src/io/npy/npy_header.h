#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// What the start of one of NumPy's .npy files says. Versions 1 to 3 differ only here.
struct NpyHeader {
  std::string type;  ///< As NumPy writes it: "<f4".
  bool fortran_order = false;
  std::vector<Index> shape;
  Index size = 0;  ///< Its own, in bytes.

  /// Throws an Error about the file `name` if `bytes` start with none, or with that of records.
  static NpyHeader parse(std::string_view bytes, const std::string& name);
};

/// How a file of doubles in row-major order starts.
std::string npy_header(std::span<const Index> shape);

}  // namespace shoal
