#include "data/series/choose_season.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/series/rank_season.h"
#include "data/series/season.h"

namespace shoal {
namespace {

template <class Kind>
Kind sum_of_evidence(std::span<const std::vector<double>> series, ThreadPool& pool) {
  std::vector<Kind> each(series.size());
  pool.for_each(std::ssize(series), [&](Index i) { each[i] = Kind(series[i]); });
  Kind all;
  for (const Kind& one : each) all += one;
  return all;
}

/// Between values that lie `lag` apart; NaN unless those cover half of that many steps.
double mean_distance(std::span<const double> values, Index lag) {
  double sum = 0;
  Index count = 0;
  for (Index step = lag; step < std::ssize(values); ++step) {
    const double distance = std::abs(values[step] - values[step - lag]);
    sum += std::isnan(distance) ? 0 : distance;
    count += std::isnan(distance) ? 0 : 1;
  }
  return 2 * count >= lag ? sum / static_cast<double>(count) : NAN;
}

/// Over `lag` steps, in each series' mean change over one; NaN with no such changes.
double mean_change(std::span<const std::vector<double>> series, Index lag) {
  double sum = 0;
  double count = 0;
  for (const std::vector<double>& values : series) {
    const double share = mean_distance(values, lag) / mean_distance(values, 1);
    sum += std::isfinite(share) ? share : 0;
    count += std::isfinite(share) ? 1 : 0;
  }
  return sum / count;
}

/// A season that is too long to be found step by step shows in the sums of blocks of steps.
Index long_season(std::span<const std::vector<double>> series, ThreadPool& pool) {
  // It divides the days and weeks of minutes and their multiples, and the hours of seconds.
  constexpr Index kBlock = 12;
  std::vector<std::vector<double>> sums;
  for (const std::vector<double>& values : series) {
    if (std::ssize(values) < 3 * kLongestFoundSeason) continue;
    std::vector<double>& own = sums.emplace_back();
    for (auto first = values.begin(); values.end() - first >= kBlock; first += kBlock)
      own.push_back(std::accumulate(first, first + kBlock, 0.0));
  }
  const Index season = kBlock * sum_of_evidence<RankEvidence>(sums, pool).season();
  return season > kLongestFoundSeason ? season : 1;
}

}  // namespace

Index shown_season(std::span<const std::vector<double>> series, std::span<const Index> of_calendar,
                   ThreadPool& pool) {
  return sum_of_evidence<SeasonEvidence>(series, pool).season(of_calendar);
}

Index choose_season(std::span<const std::vector<double>> series, std::span<const Index> of_calendar,
                    Index shown, ThreadPool& pool) {
  if (of_calendar.empty()) {
    const auto ranks = sum_of_evidence<RankEvidence>(series, pool);
    if (ranks.shows(shown)) return shown;
    // The smooth part of a long cycle can pass for a short one.
    Index found = ranks.season();
    if (found == 1) found = long_season(series, pool);
    return found > 2 * shown || shown == 1 ? found : shown;
  }
  const Index usual = of_calendar.front();
  const Index longest = std::ssize(std::ranges::max(series, {}, &std::vector<double>::size));
  // A long cycle takes some turns to be learned. Until then it is the season, if it is the
  // stronger.
  if (const Index longer = of_calendar.back();
      longer > usual && longest < 6 * longer &&
      mean_change(series, longer) < 0.8 * mean_change(series, usual))
    return longer;
  // The calendar's holds a cycle that divides it, and the long cycles one that is much longer.
  const bool is_other = shown > 1 && shown < 4 * usual && shown % usual != 0 &&
                        (usual % shown != 0 || longest < 2 * usual);
  return is_other && !sum_of_evidence<RankEvidence>(series, pool).shows(usual) ? shown : usual;
}

}  // namespace shoal
