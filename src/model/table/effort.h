#pragma once

#include "base/names.h"

namespace shoal {

/// How much time a blend spends on being accurate.
enum class Effort { low, normal, high };
constexpr Names<Effort, 3> kEfforts{"effort", {"low", "normal", "high"}};

}  // namespace shoal
