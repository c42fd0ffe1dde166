#pragma once

#include <span>

#include "api/apply/application.h"

// From the results of a merged model's parts to one table.

namespace shoal {

/// For answers that end with the classes of `own` and their probabilities, and any explanation. It
/// gives them the classes of `all`, of which those that `own` lacks have a probability of 0.
void add_other_classes(const Schema& own, const Schema& all, Answers& result);

/// In stacked explanations, a column that a row's own model does not read adds 0.
void fill_absent_parts(Index first_part, Frame& table);

/// One table after another. Columns are matched by name, and are empty where a table lacks them.
Frame stack_tables(std::span<const Frame> tables);

/// Row i becomes the one that was at order[i].
void reorder_rows(Frame& table, std::span<const Index> order);

}  // namespace shoal
