#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "nn/ops/bins.h"
#include "nn/ops/ops.h"
#include "nn/ops/row_recipe.h"

namespace shoal {

/// The inputs of all steps, as row-major records that kVectorPad more floats follow.
struct StepTable {
  const float* data = nullptr;
  Index inputs = 0;
  Index size = 0;
};

/// The steps that a row is answered from, both ends included.
struct History {
  Index first = 0;
  Index last = 0;

  [[nodiscard]] Index steps() const { return last + 1 - first; }
};

/// What a row of an architecture that labels steps should spell, in no more steps than it has.
struct Transcript {
  std::span<const Label> labels;
  float weight = 0;  ///< 0 where it is unknown.
};

/// Where a net's rows come from. A source may hold them or make them on demand.
class RowSource {
 public:
  virtual ~RowSource() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Fills `tile` with the given rows: the architecture's inputs, then one unit for each target
  /// (NaN where it is unknown), then the row weights. Safe to call from many threads.
  virtual void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const = 0;

  /// Null unless its inputs also have a compact form.
  [[nodiscard]] virtual const Bins* bins() const { return nullptr; }
  /// As fill(), but with the fields of bins() in `inputs`, and the rest in `truths`.
  virtual void fill_binned(const Ops& /*ops*/, std::span<const Index> /*rows*/,
                           const Tile& /*inputs*/, const Tile& /*truths*/) const {}

  /// Empty unless a GPU can make the rows. They then agree with fill() but for rounding.
  [[nodiscard]] virtual std::optional<RowRecipe> recipe() const { return std::nullopt; }

  /// A hint that fill() will soon ask for these rows.
  virtual void prefetch(std::span<const Index> /*rows*/) const {}

  /// For an architecture that reads steps. The rows of one series are neighbours, have the same
  /// first step, and rise in their last. A step that is no row's last is only an input.
  [[nodiscard]] virtual StepTable steps() const { return {}; }
  [[nodiscard]] virtual History history(Index /*row*/) const { return {}; }
  /// For an architecture that labels steps. It takes the place of the target and weight that fill()
  /// gives. Each row is a sequence of its own, of at least one step.
  [[nodiscard]] virtual Transcript transcript(Index /*row*/) const { return {}; }

  /// On average; 1 if it has no steps.
  [[nodiscard]] Index steps_per_row() const {
    return std::max<Index>(1, steps().size / std::max<Index>(1, size()));
  }

 protected:
  /// fill() for a source with bins().
  void fill_expanded(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
    fill_binned(ops, rows, tile, tile.from_unit(bins()->inputs()));
    bins()->expand(std::ssize(rows), tile);
  }
};

/// Rows begin .. end-1 of a source.
struct RowRange {
  RowRange(const RowSource& source) : RowRange(source, 0, source.size()) {}
  RowRange(const RowSource& source, Index begin, Index end)
      : source(source), begin(begin), end(end) {}

  [[nodiscard]] Index size() const { return end - begin; }
  /// In all, where each row is a sequence.
  [[nodiscard]] Index steps() const {
    Index count = 0;
    for (Index row = begin; row < end; ++row) count += source.history(row).steps();
    return count;
  }

  const RowSource& source;
  Index begin;
  Index end;
  Index net_stride = 0;  ///< Where several nets are run, each one's rows lie so much further on.
};

}  // namespace shoal
