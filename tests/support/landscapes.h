#pragma once

#include <functional>
#include <span>

#include "optim/population.h"

// Functions whose least value is 0, where every weight is 1, and a loop that searches them.

namespace shoal::test {

using Landscape = std::function<double(std::span<const float>)>;

double sphere(std::span<const float> x);
double rosenbrock(std::span<const float> x);
/// Its curvatures span a factor of 10,000, along the axes.
double ellipsoid(std::span<const float> x);
/// The same, along other directions.
double turned_ellipsoid(std::span<const float> x);

/// Unlike those, a small bowl at 0 with a least value of 1, and lower ground only far from it.
double moated(std::span<const float> x);

/// From 0, with scales of 1.
SearchSpace plain_space(Index weights);

/// Runs so many generations, and returns the least loss.
double least_found(Population& population, Index weights, Index generations, const Landscape& loss);

}  // namespace shoal::test
