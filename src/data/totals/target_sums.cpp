#include "data/totals/target_sums.h"

#include <algorithm>
#include <cmath>

namespace shoal {

TargetSums::TargetSums(Index first, Index end, bool absent_is_zero)
    : first_(first),
      end_(end),
      absent_is_zero_(absent_is_zero),
      steps_(std::max<Index>(0, end - first)) {}

void TargetSums::add_unknown(Index from, Index to, Usual usual) {
  for (Index step = std::max(from, first_); step < std::min(to, end_); ++step) {
    steps_[step - first_].unknown.level += usual.level;
    steps_[step - first_].unknown.size += usual.size;
  }
}

void TargetSums::add(std::span<const Index> steps, std::span<const double> values, Index file_end) {
  constexpr double kMemory = 0.8;
  Usual usual;
  Index next = -1;  // The step after its last value.
  for (std::size_t i = 0; i < steps.size() && steps[i] < file_end; ++i) {
    const Index step = steps[i];
    const double value = values[i];
    if (absent_is_zero_ && next >= 0 && step > next) {
      const double kept = std::pow(kMemory, step - next);
      usual = {kept * usual.level, kept * usual.size};
      next = step;
    }
    if (std::isnan(value)) {
      if (absent_is_zero_ && next >= 0) add_unknown(step, next = step + 1, usual);
      continue;
    }
    if (next < 0) usual = {value, std::abs(value)};
    if (next >= 0) add_unknown(next, step, usual);
    if (step >= first_ && step < end_) {
      Step& own = steps_[step - first_];
      own.sum += value;
      ++own.count;
      own.known = {own.known.level + usual.level, own.known.size + usual.size};
    }
    usual = {std::lerp(value, usual.level, kMemory),
             std::lerp(std::abs(value), usual.size, kMemory)};
    next = step + 1;
  }
  if (!absent_is_zero_ && next >= 0 && file_end - next <= kMostLateSteps)
    add_unknown(next, file_end, usual);
}

double TargetSums::at(Index step) const {
  const Step& own = steps_[step - first_];
  if (own.count == 0 || own.unknown.size > own.known.size) return NAN;
  // A ratio means nothing for values of both signs, or where only those above 0 have rows.
  const bool moves_along =
      !absent_is_zero_ && own.sum >= 0 && own.known.is_positive() && own.unknown.is_positive();
  return own.sum + own.unknown.level * (moves_along ? own.sum / own.known.level : 1);
}

}  // namespace shoal
