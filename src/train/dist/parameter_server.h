#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/system.h"
#include "train/dist/local_steps.h"

namespace shoal {

/// The weights of a net that many trainers train with no barrier. Any thread may call it.
///
/// A trainer copies them, takes some steps by itself, and adds its change times its share of the
/// speed of all who worked meanwhile. Overwriting would erase the others' progress, and adding
/// whole changes would correct each error once for every trainer.
class ParameterServer {
 public:
  struct Terms {
    Index first_step;
    Index steps;  ///< At the end of training.
    Index epoch_steps;
    double least_seconds;  ///< Of one LocalSteps, to repay its start and its messages.
  };
  /// Of the steps that have been merged since the last reset_sums().
  struct EpochSums {
    Index claimed;  ///< The first step that no trainer has.
    Index merged;   ///< In steps.
    double loss;    ///< Their mean.
  };

  ParameterServer(std::span<const float> weights, const Terms& terms)
      : terms_(terms), weights_(weights.begin(), weights.end()), next_(terms.first_step) {}

  /// Merges what the trainer has `done`, if anything. Returns its next steps, unless the
  /// steps before `limit` are all taken.
  std::optional<LocalSteps> sync(Index trainer, const LocalSteps* done, Index limit);

  [[nodiscard]] std::vector<float> weights() const;
  [[nodiscard]] EpochSums sums() const;
  void reset_sums();

 private:
  struct Trainer {
    double rate = 0;  ///< In steps a second; 0 until it is known.
    bool is_working = false;
    double rates_at_start = 0;
    Stopwatch watch;
  };

  /// The sum over those that work. One whose rate is not known counts as `usual`.
  [[nodiscard]] double rates(double usual) const;
  void merge(Trainer& trainer, const LocalSteps& done);

  Terms terms_;
  mutable std::mutex mutex_;  ///< For the rest.
  std::vector<float> weights_;
  Index next_;
  std::map<Index, Trainer> trainers_;
  Index merged_ = 0;
  double loss_ = 0;
};

}  // namespace shoal
