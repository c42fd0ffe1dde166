#pragma once

#include <string_view>

namespace shoal {

/// Throws for JSON whose parsing would take time or memory out of proportion to its size: lists and
/// objects nested too deep, or an object with too many keys. Syntax is left to the parser.
void check_json_limits(std::string_view json);

}  // namespace shoal
