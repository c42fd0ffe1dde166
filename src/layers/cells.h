#pragma once

#include <memory>
#include <vector>

#include "ops/ops.h"

namespace shoal {

/// All directions of a recurrent layer. Their outputs lie side by side in each step.
class Cells {
 public:
  Cells(const Ops& ops, const LayerPlan& layer) : cell_(layer.cell), offset_(layer.offset) {
    for (Index way = 0; way < layer.directions; ++way)
      ways_.push_back(ops.recurrence(cell_, way > 0));
  }

  /// The walk's weights and gradient are the whole net's.
  void forward(const Walk& walk, const StepTile& in, const StepTile& out) {
    for (Index way = 0; way < std::ssize(ways_); ++way)
      ways_[way]->forward(own(walk, way), in, out.from_unit(way * cell_.units));
  }
  void backward(const Walk& walk, const StepTile& in, const StepTile& out, const StepTile& delta,
                const StepTile& in_delta) {
    for (Index way = 0; way < std::ssize(ways_); ++way) {
      ways_[way]->backward(own(walk, way), in, out.from_unit(way * cell_.units),
                           delta.from_unit(way * cell_.units), in_delta);
    }
  }

 private:
  [[nodiscard]] Walk own(Walk walk, Index way) const {
    const Index offset = offset_ + way * cell_.weights();
    walk.weights += offset;
    if (walk.gradient != nullptr) walk.gradient += offset;
    return walk;
  }

  CellPlan cell_;
  Index offset_;
  std::vector<std::unique_ptr<Recurrence>> ways_;
};

/// Memory for a StepTile, which grows on demand.
class StepBuffer {
 public:
  /// What it held is lost.
  const StepTile& resize(const Ops& ops, Index nets, Index steps, Index units) {
    floats_ = nets * steps * units;
    if (!buffer_ || floats_ > capacity_) {
      buffer_.reset();
      capacity_ = capacity_ == 0 ? floats_ : floats_ + floats_ / 4;
      buffer_ = ops.allocate(capacity_ + kVectorPad);
    }
    return tile_ = {buffer_.get(), units, steps * units};
  }
  void clear(const Ops& ops) const { ops.clear(tile_.data, floats_); }
  [[nodiscard]] const StepTile& tile() const { return tile_; }

 private:
  Buffer buffer_;
  Index capacity_ = 0;
  Index floats_ = 0;
  StepTile tile_;
};

}  // namespace shoal
