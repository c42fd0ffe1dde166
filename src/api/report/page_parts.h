#pragma once

#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "nn/outcome.h"

// What every report page's content is made of.

namespace shoal {

/// With so many significant digits; null unless it is finite.
Json rounded(double value, int digits);

/// With just the digits that a plot can show, which keeps a large page small.
Json plotted(std::span<const double> values);

/// The learning curves of an ensemble's members, at most six of them.
Json curves_json(std::span<const Curve> curves, std::string_view name);

/// The targets' names, and the ids' if there are any: "sales by city".
std::string subject_of(const Schema& schema);

/// Which nets keep their plots: all of up to 10,000, and beyond that the worst and the largest, or
/// with no `sizes` the worst and the best. A failed net's badness is infinite. Adds a warning if
/// any lose theirs.
std::vector<bool> choose_plotted(std::span<const double> badness, std::span<const double> sizes,
                                 Json& warnings);

}  // namespace shoal
