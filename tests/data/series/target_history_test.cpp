#include "data/series/target_history.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "support/property.h"

namespace shoal::test {
namespace {

TEST(TargetHistory, SaysWhatTheKnownValuesBeforeEachOriginShow) {
  for_all([] {
    Series series{"", Calendar::common({}, false), *rc::gen::inRange(1, 40)};
    series.ticks.resize(series.history);
    std::vector<double>& values = series.targets.emplace_back();
    // Mostly flat, so that some are constant and some are running totals.
    for (double level = 0; std::ssize(values) < series.history;) {
      level += *rc::gen::weightedElement<double>({{20, 0}, {6, 1}, {1, -3}});
      values.push_back(*rc::gen::inRange(0, 5) == 1 ? NAN : level);
    }
    const Index season = *rc::gen::inRange(1, 5);
    const TargetHistory past(series, 0, season);

    std::vector<double> known;
    for (Index step = 0; step < series.history; ++step) {
      if (!std::isnan(values[step])) known.push_back(values[step]);
      RC_ASSERT((step < past.start()) == known.empty());
      if (known.empty()) continue;
      const Index origin = step + 1;
      const Index source = step - (step - past.start() < season ? 1 : season);
      RC_ASSERT(past[step] == (std::isnan(values[step]) ? past[source] : values[step]));
      const auto [low, high] = std::ranges::minmax(known);
      RC_ASSERT(past.lowest(origin) == low);
      RC_ASSERT(past.highest(origin) == high);
      RC_ASSERT(past.is_constant(origin) == (low == high));
      const bool never_falls = std::ranges::is_sorted(known);
      RC_ASSERT(past.has_fallen(origin) != never_falls);
      const Index rises = std::ssize(std::set(known.begin(), known.end())) - 1;
      const bool is_total = never_falls && rises >= TargetHistory::kRunningTotalRises &&
                            origin - past.start() >= TargetHistory::kRunningTotalSteps;
      RC_ASSERT(past.is_running_total(origin) == is_total);
    }
  });
}

}  // namespace
}  // namespace shoal::test
