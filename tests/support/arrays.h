#pragma once

#include <string>
#include <vector>

#include "io/npy/npy_header.h"

namespace shoal::test {

/// The bytes of a .npy file of doubles.
inline std::string npy_bytes(const std::vector<Index>& shape, const std::vector<double>& values) {
  return npy_header(shape) +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
}

}  // namespace shoal::test
