#pragma once

#include <span>
#include <vector>

#include "nn/ops/bins.h"
#include "nn/ops/ops.h"

namespace shoal {

/// What all layers need to know about one pass of a tile through the net.
struct Pass {
  Index nets = 1;
  Index rows = 0;
  const float* weights = nullptr;
  Index net_stride = 0;  ///< Of the weights, and of the gradient.

  // For training only.
  float* gradient = nullptr;
  bool add_gradient = false;  ///< To that of earlier tiles.
  float dropout = 0;
  std::span<const DropoutMask> masks{};  ///< One per net, new for each step.
  Index first_row = 0;                   ///< The tile's place in its batch.
  Tile row_gradients{};  ///< If set, it takes each row's own gradient, a unit for each weight.
  bool first_is_transposed = false;  ///< The first matrix, as BinnedOps may take it.

  // Set by a Network whose inputs are in compact form.
  const Bins* bins = nullptr;
  const BinnedOps* binned_ops = nullptr;

  [[nodiscard]] Matrix matrix_of(const LayerConfig& layer) const {
    return {weights + layer.offset, layer.fan_in(), 1, net_stride, weights + layer.bias_offset()};
  }
  [[nodiscard]] MatrixGradient gradient_of(const LayerConfig& layer) const {
    return {gradient + layer.offset, gradient + layer.bias_offset(), net_stride, add_gradient};
  }
  /// Sets the gradient of the matrix at `offset`, and of any biases that follow it.
  void set_gradient(const Ops& ops, Index offset, Index outputs, Index inputs, bool with_bias,
                    const Tile& delta, const Tile& in) const;
};

/// The delta as a plain tile, which is `spare` if it has factors.
Tile written_out(const Ops& ops, const Extent& extent, const Delta& delta, const Tile& spare);

/// Hands out tiles of one size, and owns their memory.
class TileStore {
 public:
  TileStore(const Ops& ops, Index nets, Index rows);

  [[nodiscard]] const Ops& ops() const { return ops_; }
  /// One tile for each net.
  Tile make(Index units) { return make(units, nets_); }
  /// One tile that all nets see.
  Tile make_shared(Index units) { return make(units, 1).of_net(0); }

 private:
  Tile make(Index units, Index nets);

  const Ops& ops_;
  Index nets_;
  Index stride_;
  std::vector<Buffer> buffers_;
};

/// One stage of a net, written against Ops alone.
class Layer {
 public:
  virtual ~Layer() = default;

  /// Returns a tile that stays as it is until the next call of either function.
  virtual const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) = 0;

  /// Follows forward(). Takes the loss's gradient by this layer's output, and returns that by its
  /// input.
  virtual const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) = 0;
};

}  // namespace shoal
