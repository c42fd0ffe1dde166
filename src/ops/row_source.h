#pragma once

#include <span>

#include "ops/ops.h"

namespace shoal {

/// Where a net's rows come from. A source may hold them or make them on demand.
class RowSource {
 public:
  virtual ~RowSource() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Fills `tile` with the given rows: the plan's inputs, then one unit for each target (NaN where
  /// it is unknown), then the row weights. Safe to call from many threads.
  virtual void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const = 0;

  /// A hint that fill() will soon ask for these rows.
  virtual void prefetch(std::span<const Index> /*rows*/) const {}
};

/// Rows begin .. end-1 of a source.
struct RowRange {
  RowRange(const RowSource& source) : RowRange(source, 0, source.size()) {}
  RowRange(const RowSource& source, Index begin, Index end)
      : source(source), begin(begin), end(end) {}

  [[nodiscard]] Index size() const { return end - begin; }

  const RowSource& source;
  Index begin;
  Index end;
  Index net_stride = 0;  ///< Where several nets are run, each one's rows lie so much further on.
};

}  // namespace shoal
