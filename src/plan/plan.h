#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/index.h"
#include "plan/layer_plan.h"

namespace shoal {

/// Cross-entropy and the error rate take logits: one for two classes, else one per class.
///
/// `sharpe` is minus the Sharpe ratio of the output, as a position, times the target.
enum class Loss { mse, mae, huber, cross_entropy, poisson, tweedie, error_rate, sharpe };
constexpr Names<Loss, 8> kLosses{
    "loss", {"mse", "mae", "huber", "cross-entropy", "poisson", "tweedie", "error-rate", "sharpe"}};

constexpr bool is_for_classes(Loss loss) {
  return loss == Loss::cross_entropy || loss == Loss::error_rate;
}

/// Whether each row has a slope of its own.
constexpr bool has_gradient(Loss loss) {
  return loss != Loss::error_rate && loss != Loss::sharpe;
}

/// Whether the output is the logarithm of the mean of a target that is never negative.
constexpr bool has_log_link(Loss loss) {
  return loss == Loss::poisson || loss == Loss::tweedie;
}

/// The run of outputs that answers one target.
struct Head {
  Loss loss = Loss::mse;
  Index outputs = 1;
  float huber_delta = 1;
  float tweedie_power = 1.5F;
  /// Set where a loss for classes gets an imported net's own answer in place of a logit. An answer
  /// or a target above it means yes.
  std::optional<float> threshold{};

  /// The sums over rows that it needs besides the one that all other heads share. For `sharpe`:
  /// the weight, and the weighted returns and their squares.
  [[nodiscard]] Index own_sums() const { return loss == Loss::sharpe ? 3 : 0; }
  bool operator==(const Head&) const = default;
};

/// What one net computes. All the nets of a job that share it differ only in a flat weight vector.
struct Plan {
  std::vector<LayerPlan> layers;
  std::vector<Head> heads;
  /// Whether the inputs also reach the outputs directly, by a row-major outputs x inputs matrix
  /// that follows the layers' weights.
  bool skip = false;
  /// The places, in order, of weights that training must leave as they are.
  std::vector<Index> held{};

  /// Adds an output layer for `heads`, linear but for positions. Throws if a layer does not suit
  /// its input, or no memory could hold the weights.
  static Plan make(Volume inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads);
  static Plan make(Index inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads) {
    return make(Volume{inputs}, hidden, std::move(heads));
  }

  /// Whether all its layers are.
  [[nodiscard]] bool is_dense() const;
  [[nodiscard]] bool has(LayerKind kind) const;
  [[nodiscard]] Index inputs() const { return layers.front().inputs; }
  [[nodiscard]] Index outputs() const { return layers.back().outputs; }
  [[nodiscard]] Index targets() const { return std::ssize(heads); }
  /// Of a row: its inputs, its targets and its weight.
  [[nodiscard]] Index fields() const { return inputs() + targets() + 1; }
  [[nodiscard]] Index skip_offset() const { return layers.back().end(); }
  [[nodiscard]] Index weights() const { return skip_offset() + (skip ? inputs() * outputs() : 0); }
  /// In all layers, the inputs included.
  [[nodiscard]] Index units() const;
  /// The sums over rows from which the loss follows: a shared one, then each head's own.
  [[nodiscard]] Index loss_sums() const;
  /// The mean over `rows` rows and the targets.
  [[nodiscard]] double mean_loss(std::span<const double> sums, Index rows) const;
  /// The multiply-adds that the outputs for one row need.
  [[nodiscard]] Index forward_work() const;
  /// The multiply-adds that training needs for one row: forward, backward and gradient.
  [[nodiscard]] Index training_work() const;

  bool operator==(const Plan&) const = default;
};

/// The mean of some returns over their deviation, from weighted sums; 0 if they never vary.
double sharpe_ratio(double weight, double sum, double squares);

}  // namespace shoal
