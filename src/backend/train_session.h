#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "backend/weights.h"
#include "nn/initial_weights.h"
#include "nn/train_state.h"

namespace shoal {

/// Where a session begins. A GPU need not be sent an optimizer's empty slots, nor weights that it
/// can draw itself. It borrows any weights for the length of Device::session().
class TrainStart {
 public:
  TrainStart(TrainState state) : clock_(state), from_(std::move(state)) {}
  TrainStart(const OptimizerConfig& optim, std::span<const float> weights, std::uint64_t seed)
      : optim_(&optim), clock_{.seed = seed}, from_(weights) {}
  TrainStart(const OptimizerConfig& optim, const InitialWeights& weights, std::uint64_t seed)
      : optim_(&optim), clock_{.seed = seed}, from_(&weights) {}

  [[nodiscard]] const TrainClock& clock() const { return clock_; }
  [[nodiscard]] const auto& from() const { return from_; }

  /// In the host's memory.
  [[nodiscard]] TrainState state() && {
    if (auto* state = std::get_if<TrainState>(&from_)) return std::move(*state);
    if (const auto* drawn = std::get_if<const InitialWeights*>(&from_))
      return {*optim_, (*drawn)->values(), clock_.seed};
    return {*optim_, std::get<std::span<const float>>(from_), clock_.seed};
  }

 private:
  const OptimizerConfig* optim_ = nullptr;
  TrainClock clock_;
  std::variant<TrainState, std::span<const float>, const InitialWeights*> from_;
};

/// What happens at the end of each epoch of an update rule.
struct EpochRule {
  /// The running mean of the weights moves 2 / epoch of the way to them, and at least this far.
  static constexpr float kLeastPull = 0.2F;

  const RowSource* scored = nullptr;  ///< Rows for the curve, if there are any.
  bool validates = false;   ///< Whether those also choose the weights, or their running mean.
  bool by_average = false;  ///< These three are as StopRule has them.
  Index patience = 0;
  double target_loss = -HUGE_VAL;
  double diverged_above = HUGE_VAL;  ///< For an epoch's training loss.
};

/// The best weights so far, and what competes with them.
struct Selection {
  Snapshot best;
  double best_loss = HUGE_VAL;
  Index best_epoch = 0;
  Snapshot average;
};

/// What TrainSession::run_epochs() did.
struct EpochsRun {
  struct Losses {
    float training;
    float scored;  ///< The least on EpochRule::scored, or NaN.
  };

  TrainClock clock;
  std::span<const Losses> ended;  ///< For each epoch that it ended.
  bool has_diverged = false;      ///< In the epoch after those.
};

/// One net in training by an update rule, wherever its device keeps it.
class TrainSession {
 public:
  virtual ~TrainSession() = default;

  /// Takes from 1 to `most` steps, as many as need some tens of milliseconds. It stops before a
  /// step whose loss is not finite.
  virtual const TrainClock& advance(Index most) = 0;
  /// The same across epochs, if the device can end those by itself: score the weights, keep the
  /// best in `selection`, and stop after an epoch that may be the last. The bits are those that
  /// advance() and StepTrainer would give.
  virtual std::optional<EpochsRun> run_epochs(const EpochRule& /*rule*/, Selection& /*selection*/) {
    return std::nullopt;
  }
  virtual Snapshot weights() = 0;
  virtual TrainState state() = 0;
};

}  // namespace shoal
