// The text of the programs that matrices run on a GPU.

#pragma once

#include <string>

#include "backend/matrix/element_pass.h"

namespace shoal::detail {

/// mat_map as an interpreter of any steps, mat_fold, mat_uniform, and mat_product in tiles of 64.
std::string common_source(Element element);

/// mat_product in tiles of 128. Only those of float fit in 16 KB of local memory.
std::string wide_product_source();

/// The statements that compute a pass. They hold no size, stride or constant.
std::string print_steps(const ElementPass& pass);

/// mat_map for those statements alone.
std::string printed_source(Element element, const std::string& statements);

}  // namespace shoal::detail
