#pragma once

#include "api/report/series_scores.h"

// The scores of each level of --totals, from the whole down to the series.

namespace shoal {

/// Tells the totals among its results by their ids, unless it has nothing else.
void mark_totals(const Schema& schema, SeriesEvaluation& evaluation);

/// A title, a heading, and a row for each target and level. Null if there are no totals.
Json levels_table(const Schema& schema, const SeriesEvaluation& evaluation);
/// That table after an empty line, or nothing.
std::string levels_text(const Schema& schema, const SeriesEvaluation& evaluation);
/// Adds "levels", if there are totals.
void add_levels_json(const Schema& schema, const SeriesEvaluation& evaluation, Json& object);

}  // namespace shoal
