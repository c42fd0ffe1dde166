#include "data/table/tally.h"

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

/// A number that repeats gets two rows, so that the column is not taken for a counter.
Column tally_column(const Frame& counted) {
  if (counted.columns.size() != 2 || counted.rows == 0 ||
      counted.columns[1].kind != Column::Kind::numbers)
    fail_usage("a tally has a column of values and a column of their counts, and at least one row");
  std::vector<Index> rows;
  std::vector<Index> repeats;
  for (Index row = 0; row < counted.rows; ++row) {
    const double count = counted.columns[1].number(row);
    if (!(count >= 1 && count < Packed::kExactBelow)) fail_usage("a tally has the count {}", count);
    if (count > 1 && counted.columns[0].kind == Column::Kind::numbers) {
      rows.insert(rows.end(), 2, row);
      repeats.insert(repeats.end(), {1, static_cast<Index>(count) - 1});
    } else {
      rows.push_back(row);
      repeats.push_back(static_cast<Index>(count));
    }
  }
  Column column = std::move(counted.select(rows).columns.front());
  column.repeats = std::move(repeats);
  return column;
}

/// With rows that stand for no cell, and so are not missing ones either.
void pad(Column& column, Index rows) {
  if (column.kind == Column::Kind::numbers) {
    if (column.missing == column.number_count()) column.missing = rows;
    column.numbers.resize(rows, Packed(NAN));
  }
  if (!column.codes.empty()) column.codes.resize(rows, Dictionary::Code{column.codes.front()});
  column.repeats.resize(rows, 0);
}

}  // namespace

Frame make_tally(std::span<const Frame> columns) {
  Frame tally;
  tally.source = "the list of the table's values";
  for (const Frame& counted : columns) {
    tally.rows = std::max<Index>(
        tally.rows, std::ssize(tally.columns.emplace_back(tally_column(counted)).repeats));
  }
  for (Column& column : tally.columns) pad(column, tally.rows);
  return tally;
}

void count_missing(Columns& tally, Schema& schema) {
  for (Feature& feature : schema.features) {
    if (feature.kind == FeatureKind::category || feature.missing == 0) continue;
    const bool is_date = feature.kind == FeatureKind::date;
    const Column& column = is_date ? tally.text(feature.name) : tally.numbers(feature.name);
    feature.missing = 0;
    for (Index row = 0; row < std::ssize(column.repeats); ++row) {
      if (is_date ? tally.missing().among_numbers(column.text(row))
                  : std::isnan(column.number(row)))
        feature.missing += column.repeats[row];
    }
  }
}

}  // namespace shoal
