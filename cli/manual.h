#pragma once

#include <string>

namespace shoal::cli {

/// shoal(1), in roff.
std::string manual_page();

}  // namespace shoal::cli
