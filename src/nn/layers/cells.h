#pragma once

#include <memory>
#include <vector>

#include "nn/ops/ops.h"

namespace shoal {

/// All directions of a recurrent layer. Their outputs lie side by side in each step.
class Cells {
 public:
  Cells(const Ops& ops, const LayerConfig& layer) : cell_(layer.cell), offset_(layer.offset) {
    for (Index way = 0; way < layer.directions; ++way)
      ways_.push_back(ops.recurrence(cell_, way > 0));
  }

  /// The batch's weights and gradient are the whole net's.
  void forward(const SpanBatch& batch, const StepTile& in, const StepTile& out) {
    for (Index way = 0; way < std::ssize(ways_); ++way)
      ways_[way]->forward(own(batch, way), in, out.from_unit(way * cell_.units));
  }
  void backward(const SpanBatch& batch, const StepTile& in, const StepTile& out,
                const StepTile& delta, const StepTile& in_delta) {
    for (Index way = 0; way < std::ssize(ways_); ++way) {
      ways_[way]->backward(own(batch, way), in, out.from_unit(way * cell_.units),
                           delta.from_unit(way * cell_.units), in_delta);
    }
  }

 private:
  [[nodiscard]] SpanBatch own(SpanBatch batch, Index way) const {
    const Index offset = offset_ + way * cell_.weights();
    batch.weights += offset;
    if (batch.gradient != nullptr) batch.gradient += offset;
    return batch;
  }

  CellConfig cell_;
  Index offset_;
  std::vector<std::unique_ptr<Recurrence>> ways_;
};

}  // namespace shoal
