#pragma once

#include "train/dist/load.h"

namespace shoal {

/// When `--device auto` starts a card beside so many threads, if it takes `start_seconds` to be
/// ready.
class CardChoice {
 public:
  CardChoice(const Load& load, int threads, double start_seconds);

  /// If it could repay even the slowest cores.
  [[nodiscard]] bool may_repay() const;
  /// Before training, by Load::measure_cpu_rate().
  [[nodiscard]] bool repays_at_once(double cpu_rate) const;
  /// Once the cores have taken so long over that `share` of the job. Many cores, or few nets, can
  /// take several times as long as their rate suggests.
  [[nodiscard]] bool repays_after(double seconds, double share) const;

 private:
  [[nodiscard]] bool repays(double work, double cpu_rate) const;

  Load load_;
  int threads_;
  double least_seconds_;  ///< That the cores must have left to do.
};

}  // namespace shoal
