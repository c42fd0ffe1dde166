#pragma once

#include <initializer_list>

#include "nn/architecture.h"
#include "nn/outcome.h"

// What any kind of model file must hold to. Each throws an Error that continues "cannot load ...:".

namespace shoal {

/// Counts of rows, steps or epochs must be safe to sum and to scale.
void check_counts(std::initializer_list<Index> counts);

void check_outcome(const Outcome& net);

/// Padding lets a few weights stand for any number of units, so a file's size does not bound those.
void check_units_fit(const Architecture& arch);

}  // namespace shoal
