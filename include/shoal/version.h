#pragma once

#include <string_view>

#include "shoal/error.h"

namespace shoal {

/// That of the library in use: "MAJOR.MINOR.PATCH".
[[nodiscard]] SHOAL_API std::string_view version();

}  // namespace shoal
