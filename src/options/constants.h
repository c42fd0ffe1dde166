#pragma once

#include <string_view>

#include "plan/plan.h"
#include "plan/recipe.h"

namespace shoal {

/// Applies one `--set NAME=VALUE`, and says whether the recipe's optimizer or the head's loss has
/// that constant.
bool set_constant(std::string_view assignment, Recipe& recipe, Head& head);
bool is_constant(std::string_view name);

}  // namespace shoal
