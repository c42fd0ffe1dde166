#pragma once

#include <span>
#include <vector>

#include "base/thread_pool.h"

// The one season of some series, which may hold NaN. `of_calendar` are the cycles that their dates
// suggest, shortest first.

namespace shoal {

/// No more than so many of a series' latest steps are looked at.
constexpr Index kStepsForSeason = 24'000;

/// One that they show clearly enough for a net on a window to learn; else 1.
Index shown_season(std::span<const std::vector<double>> series, std::span<const Index> of_calendar,
                   ThreadPool& pool);

/// The calendar's shortest, unless they show another cycle and not that one. With no calendar, any
/// that they show, each alone or all together. The mixing nets lose little by a season that is not
/// there. `shown` is shown_season().
Index choose_season(std::span<const std::vector<double>> series, std::span<const Index> of_calendar,
                    Index shown, ThreadPool& pool);

}  // namespace shoal
