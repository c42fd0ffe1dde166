#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "data/time/clock.h"

namespace shoal {

inline void sort_distinct(std::vector<Tick>& ticks) {
  std::ranges::sort(ticks);
  ticks.erase(std::unique(ticks.begin(), ticks.end()), ticks.end());
}

/// Those between neighbours that are not zero. One that no Tick holds is cut to the largest.
std::vector<Tick> differences(std::span<const Tick> ticks);

/// The greatest common divisor, or 0 of none.
Tick common_divisor(std::span<const Tick> gaps);

/// A divisor of at least `needed` of `gaps`: that of the most frequent ones, so it may be greater
/// than the common one. 0 if there are too few.
Tick prevailing_divisor(std::vector<Tick> gaps, Index needed);

/// The step that explains the differences of a series despite holes, stray rows and jitter. There
/// is at least one, and all are positive.
Tick usual_step(std::vector<Tick> gaps, bool dated);

inline std::span<const Tick> recent_ticks(std::span<const Tick> ticks) {
  return ticks.last(std::min<std::size_t>(ticks.size(), 15));
}

/// The remainder by `step` that most of the recent ticks have.
Tick recent_phase(std::span<const Tick> ticks, Tick step);

template <class Predicate>
double share_of(std::span<const Tick> values, const Predicate& holds) {
  return static_cast<double>(std::ranges::count_if(values, holds)) /
         static_cast<double>(values.size());
}

}  // namespace shoal
