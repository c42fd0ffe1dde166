#include "train/dist/card_choice.h"

namespace shoal {
namespace {

/// While a card starts, its driver and compiler take a core from the job. It must then have enough
/// left to do to repay moving the nets to it, and closing it.
double least_seconds(int threads, double start_seconds) {
  constexpr double kLeastSecondsLeft = 0.75;
  return 1.25 * start_seconds * (1 + 1.0 / threads) + kLeastSecondsLeft;
}

}  // namespace

CardChoice::CardChoice(const Load& load, int threads, double start_seconds)
    : load_(load), threads_(threads), least_seconds_(least_seconds(threads, start_seconds)) {}

bool CardChoice::repays(double work, double cpu_rate) const {
  // A step on a card takes some launches, or one work-group's time, however little it has to do.
  constexpr double kLeastStepSeconds = 1e-4;
  return work >= least_seconds_ * cpu_rate && load_.step_work >= kLeastStepSeconds * cpu_rate;
}

bool CardChoice::may_repay() const {
  constexpr double kSlowestCore = 5e8;
  return repays(load_.work, kSlowestCore * threads_);
}

bool CardChoice::repays_at_once(double cpu_rate) const {
  // Jobs take about so much longer than their arithmetic at least, since they also prepare and
  // score.
  constexpr double kJobFactor = 1.5;
  return repays(load_.work, cpu_rate / kJobFactor);
}

bool CardChoice::repays_after(double seconds, double share) const {
  // Nets may stop early at any time. By now a card that comes too late costs little of the whole.
  return seconds >= least_seconds_ && share > 0 &&
         repays(load_.work * (1 - share), load_.work * share / seconds);
}

}  // namespace shoal
