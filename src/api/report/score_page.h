#pragma once

#include "api/report/score_report.h"

namespace shoal {

/// What a page on a table's model or backtest shows of its overall score: the tables, of which the
/// first has that heading, the confusions, what the ids' ratios are, and any verdict.
Json score_content(const Schema& schema, const Score& score, const std::string& heading,
                   bool is_held_out);

/// One id's ratio on such a page.
double page_ratio(const Schema& schema, const Score& score);

}  // namespace shoal
