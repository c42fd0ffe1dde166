#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/index.h"
#include "nn/layer_config.h"
#include "nn/mixture.h"

namespace shoal {

/// Floats in the widest vector of any device. Arrays that operations work on are padded to it.
constexpr Index kVectorPad = 16;

/// Cross-entropy and the error rate take logits: one for two classes, else one per class.
///
/// `sharpe` is minus the Sharpe ratio of the output, as a position, times the target.
///
/// `ctc` takes logits at every step of a sequence: the blank's, then each token's. It is its
/// architecture's only head, and its target is the row's Transcript.
///
/// `mixture` is described in mixture.h. It is an only head too, and no user chooses it.
enum class Loss {
  mse,
  mae,
  huber,
  cross_entropy,
  poisson,
  tweedie,
  error_rate,
  sharpe,
  ctc,
  mixture
};
/// Those that users choose from.
constexpr Names<Loss, 9> kLosses{
    "loss",
    {"mse", "mae", "huber", "cross-entropy", "poisson", "tweedie", "error-rate", "sharpe", "ctc"}};

/// The output of a net with Loss::ctc that stands for no token.
constexpr int kBlank = 0;

constexpr bool is_for_classes(Loss loss) {
  return loss == Loss::cross_entropy || loss == Loss::error_rate;
}

/// Whether each row has a gradient of its own.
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

/// What a net reads to answer a row.
enum class Reach {
  row,       ///< The row's own inputs, which may be a window of steps.
  series,    ///< All steps of its series up to its own. Rows are taken in order.
  sequence,  ///< A whole sequence of its own, of any length.
};

/// What one net computes. All the nets of a job that share it differ only in a flat weight vector.
struct Architecture {
  std::vector<LayerConfig> layers;
  std::vector<Head> heads;
  /// Whether the inputs also reach the outputs directly, by a row-major outputs x inputs matrix
  /// that follows the layers' weights.
  bool skip = false;
  /// The places, in order, of weights that training must leave as they are.
  std::vector<Index> held{};
  /// So many more inputs end each row. If there are any, they are what the skip takes, or the
  /// candidates of Loss::mixture.
  Index side = 0;
  /// Beyond `row`, the layers take RowSource::steps(), and a row has only its side inputs.
  Reach reach = Reach::row;
  /// If its rows have RowSource::bins(): the multiply-adds that a unit of the first layer then
  /// needs for a row on the CPU. Else 0.
  Index binned_work = 0;
  /// The inputs that nets like it have at most, if that is known. A GPU can then share one kernel.
  Index most_inputs = 0;

  /// Adds an output layer for `heads`, linear but for positions. Throws if a layer does not suit
  /// its input, or no memory could hold the weights. With a reach, `inputs` are one step's.
  static Architecture make(Volume inputs, std::span<const LayerSpec> hidden,
                           std::vector<Head> heads, Reach reach = Reach::row);
  static Architecture make(Index inputs, std::span<const LayerSpec> hidden,
                           std::vector<Head> heads) {
    return make(Volume{inputs}, hidden, std::move(heads));
  }

  /// Whether all its layers are.
  [[nodiscard]] bool is_dense() const;
  [[nodiscard]] bool has(LayerKind kind) const;
  [[nodiscard]] bool is_binned() const { return binned_work > 0; }
  [[nodiscard]] bool reads_steps() const { return reach != Reach::row; }
  /// Whether it has outputs for each step of a sequence, and not for the whole.
  [[nodiscard]] bool labels_steps() const {
    return !heads.empty() && heads.front().loss == Loss::ctc;
  }
  /// Of a row.
  [[nodiscard]] Index inputs() const { return (reads_steps() ? 0 : layers.front().inputs) + side; }
  [[nodiscard]] Index step_inputs() const {
    return layers.front().inputs / layers.front().along.taps;
  }
  /// The last so many of a row's inputs.
  [[nodiscard]] Index skip_inputs() const { return !skip ? 0 : side > 0 ? side : inputs(); }
  [[nodiscard]] Index outputs() const { return layers.back().outputs; }
  [[nodiscard]] bool mixes() const { return !heads.empty() && heads.front().loss == Loss::mixture; }
  /// What an evaluation gives for a row: the outputs, or a mixture's answers.
  [[nodiscard]] Index answers() const { return mixes() ? mixture::kAnswers : outputs(); }
  [[nodiscard]] Index targets() const { return std::ssize(heads); }
  /// Of a row: its inputs, its targets and its weight.
  [[nodiscard]] Index fields() const { return inputs() + targets() + 1; }
  [[nodiscard]] Index skip_offset() const { return layers.back().end(); }
  [[nodiscard]] Index weights() const { return skip_offset() + skip_inputs() * outputs(); }
  /// The same with the padding that a TrainState has.
  [[nodiscard]] Index padded_weights() const { return round_up(weights(), kVectorPad); }
  /// What the layers carry from one step of a series to the next, end to end.
  [[nodiscard]] Index carried() const;
  /// In all layers, the inputs and what recurrent layers keep of each step included.
  [[nodiscard]] Index units() const;
  /// The sums over rows from which the loss follows: a shared one, then each head's own.
  [[nodiscard]] Index loss_sums() const;
  /// How many heads from `first` on can be taken in one pass: those like it, with no sums of their
  /// own.
  [[nodiscard]] Index equal_heads(Index first) const;
  /// The mean over `rows` rows and the targets.
  [[nodiscard]] double mean_loss(std::span<const double> sums, Index rows) const;
  /// The multiply-adds that the outputs for one row need; with a reach, for one step.
  [[nodiscard]] Index forward_work() const;
  /// What compact inputs save of that.
  [[nodiscard]] Index saved_work() const {
    return is_binned() ? (inputs() - std::min(inputs(), binned_work)) * layers.front().outputs : 0;
  }
  /// The multiply-adds that training needs for one row: forward, backward and gradient.
  [[nodiscard]] Index training_work() const;
  /// What any row costs besides, in multiply-adds.
  static constexpr Index kRowWork = 500;

  bool operator==(const Architecture&) const = default;
};

/// The mean of some returns over their deviation, from weighted sums; 0 if they never vary.
double sharpe_ratio(double weight, double sum, double squares);

}  // namespace shoal
