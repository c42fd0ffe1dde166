#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/system.h"
#include "crew/stint.h"

namespace shoal {

/// The weights of a net that many workers train with no barrier. Any thread may call it.
///
/// A worker copies them, takes some steps by itself, and adds its change times its share of the
/// speed of all who worked meanwhile. Overwriting would erase the others' progress, and adding
/// whole changes would correct each error once for every worker.
class Centre {
 public:
  struct Terms {
    Index first_step;
    Index steps;  ///< At the end of training.
    Index epoch_steps;
    double least_seconds;  ///< That a stint should take, to repay its start and its letters.
  };
  /// The stints that have been merged since the last reset_tally().
  struct Tally {
    Index claimed;  ///< The first step that no worker has.
    Index merged;   ///< In steps.
    double loss;    ///< Their mean.
  };

  Centre(std::span<const float> weights, const Terms& terms)
      : terms_(terms), weights_(weights.begin(), weights.end()), next_(terms.first_step) {}

  /// Merges what the worker has `done`, if anything. Returns its next stint, unless the steps
  /// before `limit` are all taken.
  std::optional<Stint> turn(Index worker, const Stint* done, Index limit);

  [[nodiscard]] std::vector<float> weights() const;
  [[nodiscard]] Tally tally() const;
  void reset_tally();

 private:
  struct Worker {
    double rate = 0;  ///< In steps a second; 0 until it is known.
    bool is_working = false;
    double rates_at_start = 0;
    Stopwatch watch;
  };

  /// The sum over those that work. One whose rate is not known counts as `usual`.
  [[nodiscard]] double rates(double usual) const;
  void merge(Worker& worker, const Stint& done);

  Terms terms_;
  mutable std::mutex mutex_;  ///< For the rest.
  std::vector<float> weights_;
  Index next_;
  std::map<Index, Worker> workers_;
  Index merged_ = 0;
  double loss_ = 0;
};

}  // namespace shoal
