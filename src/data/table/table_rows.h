#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/aligned.h"
#include "base/index.h"
#include "base/prefetch.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// Asks for the start of a record in the second cache. The hardware follows a longer one by itself.
template <class Field>
void prefetch_record(const Field* fields, Index count) {
  constexpr Index kLineFields = kCacheLine / sizeof(Field);
  const Index last = std::min(count, 4 * kLineFields) - 1;
  for (Index field = 0; field < last; field += kLineFields) shoal::prefetch<2>(fields + field);
  shoal::prefetch<2>(fields + last);
}

/// One net's rows, scaled and encoded, as row-major records of floats.
///
/// A category takes one field, the number of its one-hot input, however many levels it has.
class TableRows final : public RowSource {
 public:
  /// A record is its dense inputs, its targets, its weight and then its categories.
  struct Shape {
    Index dense = 0;
    Index targets = 0;
    Index categories = 0;
    Index one_hot = 0;
    Index lags = 1;  ///< A row has the inputs of so many records, which end with its own,
    Index lead = 0;  ///< or so many before it.

    [[nodiscard]] Index weight_field() const { return dense + targets; }
    [[nodiscard]] Index category_field() const { return weight_field() + 1; }
    [[nodiscard]] Index fields() const { return category_field() + categories; }
  };

  /// The caller fills every field. `places` gives each row's record, if not all are rows. Before
  /// the first record, that one is repeated.
  TableRows(Shape shape, Index records, std::vector<Index> places = {});

  [[nodiscard]] float* record(Index row) const { return values_.get() + row * shape_.fields(); }

  [[nodiscard]] Index size() const override {
    return places_.empty() ? records_ : std::ssize(places_);
  }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  void prefetch(std::span<const Index> rows) const override;

  /// Which inputs are other than zero on some row.
  [[nodiscard]] std::vector<bool> live_inputs() const;

 private:
  void fill_records(const Ops& ops, std::span<const Index> rows, const Tile& tile) const;

  Shape shape_;
  Index records_;
  std::vector<Index> places_;
  std::unique_ptr<float[]> values_;
};

}  // namespace shoal
