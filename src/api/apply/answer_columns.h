#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/table/schema.h"
#include "io/frame.h"
#include "model/forecast/quantile_level.h"
#include "model/table/error_quantiles.h"

namespace shoal {

/// A column of numbers, all missing.
Column empty_numbers(std::string name, Index rows);

/// `prediction`, or with several targets `prediction_NAME`.
std::string answer_name(std::string_view stem, const Schema& schema, const Target& target);

/// `q0.1`, or with several targets `q0.1_NAME`.
std::string quantile_name(double level, const Schema& schema, const Target& target);

/// The columns that follow the ids, with every cell empty.
std::vector<Column> answer_columns(const Schema& schema, Index rows,
                                   std::span<const QuantileLevel> levels = {});

/// Fills a row of those from its Schema::answers() values. `errors` give any quantiles.
void set_answers(const Schema& schema, std::span<const double> values,
                 std::span<const ErrorQuantiles> errors, std::span<const QuantileLevel> levels,
                 Index row, std::span<Column> columns);

/// Adds a column of an explanation, with every cell empty. Its name gets `_` for as long as the
/// table has it already.
Column& add_part(Frame& table, std::string name);

/// Adds `_` to the name of an id or a time for as long as a later column of the result has it.
void set_names_apart(Frame& result);

}  // namespace shoal
