#pragma once

#include <string>

#include "nn/activation.h"
#include "nn/cell.h"
#include "nn/volume.h"

namespace shoal {

enum class LayerKind { dense, convolution, max_pool, average_pool, layer_norm, dropout, recurrent };
constexpr Names<LayerKind, 7> kLayerKinds{
    "layer", {"dense", "conv", "maxpool", "avgpool", "layernorm", "dropout", "recurrent"}};

constexpr bool is_pooling(LayerKind kind) {
  return kind == LayerKind::max_pool || kind == LayerKind::average_pool;
}
constexpr bool has_window(LayerKind kind) {
  return kind == LayerKind::convolution || is_pooling(kind);
}

/// Added to the variance by layer normalisation.
constexpr float kNormEpsilon = 1e-5F;

/// A hidden layer as a user asks for it.
struct LayerSpec {
  Index width = 0;  ///< Units, or filters; 0 for the kinds that have neither.
  Activation activation = Activation::relu;
  LayerKind kind = LayerKind::dense;
  float share = 0;  ///< That dropout drops.
  Slide down{};     ///< No taps stands for as many as there are inputs.
  Slide across{};
  bool two_axes = false;  ///< Whether it can only be meant for images.
  Cell cell = Cell::rnn;
  bool both_ways = false;

  /// As --net spells it: "conv", "bilstm".
  [[nodiscard]] std::string name() const;
  bool operator==(const LayerSpec&) const = default;
};

/// A layer's weights are a row-major matrix, then a bias for each row of that. As in PyTorch:
///
///   dense        outputs x inputs
///   convolution  filters x (channels x taps down x taps across)
///   layer_norm   outputs x 1
///
/// A recurrent layer has those of its CellConfig instead, for each direction in turn.
struct LayerConfig {
  Index inputs = 0;
  Index outputs = 0;
  Transfer activation{};
  Index offset = 0;  ///< Of its weights in the net's.
  LayerKind kind = LayerKind::dense;
  float share = 0;  ///< That dropout drops.
  Scan scan{};      ///< If it has a window. A recurrent layer has the volumes alone.
  CellConfig cell{};
  Index directions = 0;  ///< Of a recurrent layer. The second runs from the last step to the first.
  /// For a convolution in a net that reads steps: its way along those. `scan` then covers the taps
  /// of one step, side by side.
  Slide along{};

  /// On top of `in`, which becomes its output. Throws if it cannot take that. A recurrent layer on
  /// a window gives only its last outputs, unless it `keeps_steps`.
  static LayerConfig make(const LayerSpec& spec, Index offset, Volume& in,
                          bool keeps_steps = false);
  /// The same on each step of a series or sequence.
  static LayerConfig make_for_steps(const LayerSpec& spec, Index offset, Volume& in,
                                    bool is_series);

  /// The rows of its matrix.
  [[nodiscard]] Index biases() const {
    if (kind == LayerKind::dense || kind == LayerKind::layer_norm) return outputs;
    return kind == LayerKind::convolution ? scan.out.channels : 0;
  }
  /// The columns of its matrix.
  [[nodiscard]] Index fan_in() const {
    if (kind == LayerKind::dense) return inputs;
    if (kind == LayerKind::convolution) return scan.in.channels * scan.taps();
    return kind == LayerKind::layer_norm ? 1 : 0;
  }
  [[nodiscard]] Index bias_offset() const { return offset + biases() * fan_in(); }
  [[nodiscard]] Index end() const { return bias_offset() + biases() + directions * cell.weights(); }
  /// The multiply-adds for one row's outputs, those on padding included.
  [[nodiscard]] Index work() const {
    return outputs * fan_in() + cell_steps() * cell.bias_offset();
  }
  /// The steps that a recurrent layer takes for one row, in all directions.
  [[nodiscard]] Index cell_steps() const { return directions * scan.in.width; }
  /// In a net that reads steps, the floats by which it remembers those before: a recurrent layer's
  /// states, or a convolution's latest inputs.
  [[nodiscard]] Index carried() const {
    return cell.states() * cell.units + (along.reach() - 1) * scan.in.channels;
  }
  bool operator==(const LayerConfig&) const = default;
};

}  // namespace shoal
