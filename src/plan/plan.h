#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/index.h"
#include "base/names.h"

namespace shoal {

enum class Activation { linear, relu, leaky_relu, elu, gelu, silu, softplus, tanh, sigmoid };
constexpr Names<Activation, 9> kActivations{
    "activation",
    {"linear", "relu", "leaky-relu", "elu", "gelu", "silu", "softplus", "tanh", "sigmoid"}};

/// Whether the slope needs the activation's input; the others get it from their output.
constexpr bool slope_needs_input(Activation activation) {
  return activation == Activation::gelu || activation == Activation::silu ||
         activation == Activation::softplus;
}

/// Cross-entropy takes logits: one for two classes, else one per class.
enum class Loss { mse, mae, huber, cross_entropy, poisson, tweedie };
constexpr Names<Loss, 6> kLosses{"loss",
                                 {"mse", "mae", "huber", "cross-entropy", "poisson", "tweedie"}};

/// Whether the output is the logarithm of the mean of a target that is never negative.
constexpr bool has_log_link(Loss loss) {
  return loss == Loss::poisson || loss == Loss::tweedie;
}

/// A dense layer. Its weights are a row-major outputs x inputs matrix, then the biases.
struct LayerPlan {
  Index inputs = 0;
  Index outputs = 0;
  Activation activation = Activation::linear;
  Index offset = 0;  ///< Of its weights in the net's.

  [[nodiscard]] Index bias_offset() const { return offset + inputs * outputs; }
  [[nodiscard]] Index end() const { return bias_offset() + outputs; }
  bool operator==(const LayerPlan&) const = default;
};

/// The run of outputs that answers one target.
struct Head {
  Loss loss = Loss::mse;
  Index outputs = 1;
  float huber_delta = 1;
  float tweedie_power = 1.5F;

  bool operator==(const Head&) const = default;
};

/// A hidden layer as a user asks for it.
struct LayerSpec {
  Index width = 0;
  Activation activation = Activation::relu;

  bool operator==(const LayerSpec&) const = default;
};

/// What one net computes. All the nets of a job that share it differ only in a flat weight vector.
struct Plan {
  std::vector<LayerPlan> layers;
  std::vector<Head> heads;
  /// Whether the inputs also reach the outputs directly, by a row-major outputs x inputs matrix
  /// that follows the layers' weights.
  bool skip = false;

  /// Adds a linear output layer for `heads`. Throws if no memory could hold the weights.
  static Plan make(Index inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads);

  [[nodiscard]] Index inputs() const { return layers.front().inputs; }
  [[nodiscard]] Index outputs() const { return layers.back().outputs; }
  [[nodiscard]] Index targets() const { return std::ssize(heads); }
  [[nodiscard]] Index skip_offset() const { return layers.back().end(); }
  [[nodiscard]] Index weights() const { return skip_offset() + (skip ? inputs() * outputs() : 0); }
  /// In all layers, the inputs included.
  [[nodiscard]] Index units() const;
  /// The multiply-adds that training needs for one row: forward, backward and gradient.
  [[nodiscard]] Index training_work() const;

  bool operator==(const Plan&) const = default;
};

}  // namespace shoal
