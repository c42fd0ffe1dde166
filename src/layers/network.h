#pragma once

#include <memory>
#include <span>
#include <vector>

#include "layers/layer.h"
#include "ops/row_source.h"

namespace shoal {

/// A plan's layers with the memory for one tile of rows, which any net of that plan can borrow.
/// Nothing is allocated after construction. One thread uses it at a time.
class Network {
 public:
  /// With room for `nets` nets side by side on `rows` shared rows.
  Network(const Ops& ops, const Plan& plan, Index nets, Index rows);

  /// Runs the nets on `rows` of `source`, adds their weighted losses to `losses`, and returns
  /// their outputs. If the pass has a gradient, that is set from the losses times `scale`, and
  /// the outputs are lost. `next_rows` are fetched a few at a time between layers, so that the
  /// arithmetic hides the wait for memory.
  const Tile& run(const Pass& pass, const RowSource& source, std::span<const Index> rows,
                  std::span<const Index> next_rows, float scale, std::span<double> losses);

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  const Ops& ops_;
  Plan plan_;
  TileStore tiles_;
  Tile batch_;
  Delta output_delta_;
  std::vector<std::unique_ptr<Layer>> layers_;
};

}  // namespace shoal
