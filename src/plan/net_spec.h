#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace shoal {

/// Reads hidden layers written as "64,32:tanh" or "none". Throws a UsageError.
std::vector<LayerSpec> parse_net(std::string_view text);

/// The inverse of parse_net, with every activation spelled out.
std::string format_net(const Plan& plan);

/// The widths from input to output: "24-32-32-1".
std::string format_shape(const Plan& plan);

}  // namespace shoal
