#pragma once

#include "nn/ops/ops.h"

namespace shoal {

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
