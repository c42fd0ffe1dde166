#pragma once

#include "base/aligned.h"
#include "nn/ops/ops.h"

namespace shoal {

/// A cell's weights as tiles whose vectors run along the units, with each gate padded to whole
/// vectors. The steps are then what a product broadcasts, so any number of them fills the vectors.
///
/// A step's *record* is its inputs, a 1 for each bias that acts alone, and the outputs before.
class CellWeights {
 public:
  CellWeights(const CellConfig& cell, Index vector);

  void pack(const float* weights);
  /// For the way back, and with `to_inputs` on to the inputs.
  void pack_back(const float* weights, bool to_inputs);
  /// `sums` is a record's fields x stride(): each field times the gradients by the gates' sums.
  void unpack_gradient(const float* sums, bool add, float* gradient) const;

  [[nodiscard]] const CellConfig& cell() const { return cell_; }
  /// The units with their padding.
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Index sums() const { return cell_.gates() * width_; }
  [[nodiscard]] Index stride() const { return stride_; }
  /// Whether the gradients by a gate's two sums differ.
  [[nodiscard]] bool splits() const { return cell_.kind == Cell::gru; }
  [[nodiscard]] Index before_field() const { return cell_.inputs + (splits() ? 2 : 1); }
  [[nodiscard]] Index fields() const { return before_field() + cell_.feedback(); }

  /// fields() x sums().
  [[nodiscard]] Tile forward() const { return view(forward_, stride_); }
  [[nodiscard]] const float* biases() const { return forward().from_unit(cell_.inputs).data; }
  [[nodiscard]] const float* late_bias() const {
    return splits() ? forward().from_unit(cell_.inputs + 1).data + 2 * width_ : nullptr;
  }
  /// sums() x units, and sums() x inputs.
  [[nodiscard]] Tile to_outputs() const { return view(to_outputs_, tile_stride(cell_.units)); }
  [[nodiscard]] Tile to_inputs() const { return view(to_inputs_, tile_stride(cell_.inputs)); }

 private:
  static Tile view(const Floats& floats, Index stride) {
    return {const_cast<float*>(floats.data()), stride};
  }
  /// Calls visit(row of PyTorch's matrices, place among the padded sums).
  template <class Visit>
  void for_each_sum(const Visit& visit) const;

  CellConfig cell_;
  Index width_;
  Index stride_;
  Floats forward_;
  Floats to_outputs_;
  Floats to_inputs_;
};

}  // namespace shoal
