#include "data/table/table_rows.h"

#include <algorithm>

namespace shoal {

TableRows::TableRows(Shape shape, Index records, std::vector<Index> places)
    : shape_(shape),
      records_(records),
      places_(std::move(places)),
      values_(std::make_unique_for_overwrite<float[]>(records * shape.fields() + Records::kSlack)) {
  std::fill_n(record(records), Records::kSlack, 0.0F);
}

void TableRows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  if (places_.empty()) return fill_records(ops, rows, tile);
  // Each record's targets and weight are overwritten by the next one's inputs, but for the last.
  thread_local std::vector<Index> records;
  records.resize(rows.size());
  for (Index lag = 0; lag < shape_.lags; ++lag) {
    std::ranges::transform(rows, records.begin(), [&](Index row) {
      return std::max<Index>(0, places_[row] + lag + 1 - shape_.lags - shape_.lead);
    });
    fill_records(ops, records, tile.from_unit(lag * (shape_.dense + shape_.one_hot)));
  }
  if (shape_.lead == 0) return;
  std::ranges::transform(rows, records.begin(), [&](Index row) { return places_[row]; });
  ops.gather({record(0) + shape_.dense, shape_.fields(), shape_.targets + 1}, records,
             tile.from_unit(shape_.lags * (shape_.dense + shape_.one_hot)));
}

void TableRows::fill_records(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  const auto fields = [&](Index first, Index count) {
    return Records{record(0) + first, shape_.fields(), count};
  };
  if (shape_.categories == 0) return ops.gather(fields(0, shape_.fields()), rows, tile);
  ops.gather(fields(0, shape_.dense), rows, tile);
  ops.one_hot(fields(shape_.category_field(), shape_.categories), rows, shape_.one_hot,
              tile.from_unit(shape_.dense));
  ops.gather(fields(shape_.dense, shape_.targets + 1), rows,
             tile.from_unit(shape_.dense + shape_.one_hot));
}

void TableRows::prefetch(std::span<const Index> rows) const {
  for (const Index row : rows)
    prefetch_record(record(places_.empty() ? row : places_[row]), shape_.fields());
}

std::vector<bool> TableRows::live_inputs() const {
  std::vector<bool> live(shape_.dense + shape_.one_hot);
  Index dead = std::ssize(live);
  const auto mark = [&](Index input) {
    if (live[input]) return;
    live[input] = true;
    --dead;
  };
  for (Index row = 0; row < records_ && dead > 0; ++row) {
    for (Index input = 0; input < shape_.dense; ++input) {
      if (record(row)[input] != 0) mark(input);
    }
    for (const float unit : std::span(record(row) + shape_.category_field(), shape_.categories)) {
      if (unit >= 0) mark(shape_.dense + static_cast<Index>(unit));
    }
  }
  for (Index i = 0; i < (shape_.lags - 1) * (shape_.dense + shape_.one_hot); ++i)
    live.push_back(live[i]);
  return live;
}

}  // namespace shoal
