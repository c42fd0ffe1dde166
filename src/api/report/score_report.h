#pragma once

#include <string>
#include <vector>

#include "model/file/schema_json.h"
#include "model/table/quantile_sums.h"
#include "model/trained_model.h"

namespace shoal {

/// A line for each target and metric, with the baseline and any linear model beside it.
Json score_table(const Schema& schema, const Score& score);
/// For each target that has them, a table of its classes' scores, with a "title".
Json class_tables(const Schema& schema, const Score& score);
/// Those tables and, for rows that the model did not train on, the verdict.
std::string score_text(const Schema& schema, const Score& score, bool is_held_out);
/// Its sentences, or null.
Json verdict_json(const Schema& schema, const Score& score, bool is_held_out);

/// Adds "rows" and "scores" to `object`.
void add_score_json(const Schema& schema, const Score& score, Json& object);

/// For tables of ids: each target's headline score and its baseline's.
void add_score_headings(const Schema& schema, std::vector<std::string>& row);
std::vector<double> headline_scores(const Schema& schema, const Score& score);
void add_score_cells(const Schema& schema, const Score& score, std::vector<std::string>& row);

/// What eval found for one id.
struct IdScore {
  std::string id;
  Score score{};
  std::vector<QuantileSums> quantiles{};  ///< For each target, if the id has quantiles.
};

struct Evaluation {
  Score overall;
  std::vector<IdScore> ids;  ///< Sorted; none without --by.
  Index rows_without_net = 0;
  Index rows_unusable = 0;  ///< Whose recordings could not be used.
  std::vector<QuantileLevel> levels{};
  std::vector<QuantileSums> quantiles{};  ///< For each target.
};

/// A sentence for each target that has quantiles.
std::string quantiles_text(const Schema& schema, const Evaluation& evaluation);
std::string evaluation_text(const Schema& schema, const Evaluation& evaluation);
Json evaluation_json(const Schema& schema, const Evaluation& evaluation);

}  // namespace shoal
