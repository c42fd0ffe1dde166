#pragma once

#include <string>

namespace shoal {

/// OpenCL 1.2 passes whole buffers only. This gives each pointer parameter of each KERNEL a second
/// one, an offset in bytes, which the kernel adds as it starts. Lines keep their numbers.
std::string with_offsets(const std::string& source);

}  // namespace shoal
