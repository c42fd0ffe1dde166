#pragma once

#include "nn/layers/cells.h"
#include "nn/layers/layer.h"
#include "nn/layers/step_buffer.h"

namespace shoal {

/// A recurrent layer on rows that are windows. Each starts from a state of zeros.
class Recurrent final : public Layer {
 public:
  Recurrent(const LayerConfig& config, TileStore& tiles, Tile input_delta);

  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) override;
  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) override;

 private:
  [[nodiscard]] SpanBatch batch_for(const Pass& pass) const;
  /// Calls visit(extent, layout, first unit of a tile, the steps) for each piece of its output.
  template <class Visit>
  void for_each_output(const Pass& pass, const StepTile& steps, const Visit& visit) const;

  LayerConfig config_;
  Cells cells_;
  Tile out_;
  Delta result_;
  std::vector<Span> spans_;
  StepBuffer inputs_;
  StepBuffer outputs_;
  StepBuffer deltas_;
  StepBuffer input_deltas_;
};

}  // namespace shoal
