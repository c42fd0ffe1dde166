#pragma once

#include <string>

#include "backend/precision.h"
#include "kernels/tensor_cores.h"

namespace shoal {

/// Defines TENSOR_PASSES, which is 0 for the plain kernels, and for any others adds
/// kernels/tensor_cores.cl.
inline std::string tensor_source(TensorCores cores) {
  if (!cores) return "#define TENSOR_PASSES 0\n";
  return std::string("#define TENSOR_PASSES ") + (*cores == Precision::fast ? "1\n" : "3\n") +
         kernels::tensor_cores;
}

}  // namespace shoal
