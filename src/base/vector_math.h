#pragma once

#include <span>

// Functions of arrays, in the CPU's vectors. Their width changes no order of a sum.

namespace shoal {

/// Each replaces the values by that function of them. They must be positive for the logarithm, and
/// within 80 of zero for the exponential.
void take_logs(std::span<float> values);
void take_exps(std::span<float> values);
void take_asinhs(std::span<float> values);

// Both sum in double. `b` is at least as long as `a`.
double dot_product(std::span<const double> a, std::span<const double> b);
double dot_product(std::span<const float> a, std::span<const float> b);

}  // namespace shoal
