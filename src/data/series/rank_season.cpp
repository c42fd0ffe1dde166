#include "data/series/rank_season.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "data/series/season.h"
#include "data/series/series_kernels.h"

namespace shoal {

RankEvidence::RankEvidence(std::span<const double> series) {
  series = series.last(std::min<Index>(std::ssize(series), 4 * kLongestFoundSeason));
  std::vector<double> changes;
  for (std::size_t i = 1; i < series.size(); ++i) changes.push_back(series[i] - series[i - 1]);
  std::vector<double> sorted = changes;
  std::erase_if(sorted, [](double change) { return std::isnan(change); });
  sort_values(sorted);
  if (sorted.size() < 5 || sorted.front() == sorted.back()) return;
  const Index count = std::ssize(changes);
  std::vector<float> ranks(count);
  std::vector<float> known(count);
  double squares = 0;
  for (Index i = 0; i < count; ++i) {
    if (std::isnan(changes[i])) continue;
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), changes[i]);
    ranks[i] = static_cast<float>((first - sorted.begin()) - (sorted.end() - last));
    known[i] = 1;
    squares += ranks[i] * ranks[i];
  }
  const Index lags = std::min(kLongestFoundSeason, count * 2 / 3) + 1;
  std::vector<float> products(lags);
  std::vector<float> pairs(lags);
  distances_.resize(lags);
  double change = 0;
  for (const double own : sorted) change += std::abs(own) / static_cast<double>(sorted.size());
  std::vector<double> levels(count);
  for (Index i = 0; i < count; ++i) levels[i] = known[i] > 0 ? series[i] : NAN;
  add_lagged_products(ranks, products);
  add_lagged_products(known, pairs);
  add_lagged_distances(levels, distances_);
  for (double& distance : distances_) distance /= change;
  for (const float product : products)
    products_.push_back(product * static_cast<double>(sorted.size()) / squares);
  pairs_.assign(pairs.begin(), pairs.end());
}

RankEvidence& RankEvidence::operator+=(const RankEvidence& other) {
  products_.resize(std::max(products_.size(), other.products_.size()));
  pairs_.resize(products_.size());
  distances_.resize(products_.size());
  for (std::size_t lag = 0; lag < other.products_.size(); ++lag) {
    products_[lag] += other.products_[lag];
    pairs_[lag] += other.pairs_[lag];
    distances_[lag] += other.distances_[lag];
  }
  return *this;
}

double RankEvidence::correlation(Index lag) const {
  return products_[lag] / std::max(pairs_[lag], 1.0);
}

double RankEvidence::sureness(Index lag) const {
  const bool is_common = std::ranges::count(std::array{4, 7, 12, 24, 52}, lag) > 0;
  return correlation(lag) * std::sqrt(pairs_[lag]) + (is_common ? 2 : 0);
}

bool RankEvidence::shows(Index lag) const {
  if (lag < 2 || lag >= std::ssize(pairs_)) return false;
  // Noise alone makes a dip at lag 1, so lag 2 must also stand out from the next.
  const bool has_next = lag == 2 && pairs_.size() > 3;
  const double beside = std::max(correlation(lag - 1), has_next ? correlation(3) : -1);
  return sureness(lag) > 4.5 && correlation(lag) > std::max(0.1, beside + 0.1);
}

Index RankEvidence::season() const {
  Index best = 1;
  for (Index lag = 2; lag < std::ssize(pairs_); ++lag) {
    if (shows(lag) && (best == 1 || sureness(lag) > sureness(best))) best = lag;
  }
  // A multiple of the season can come out ahead by chance.
  for (Index lag = 2; lag < best; ++lag) {
    if (best % lag == 0 && shows(lag) && correlation(lag) > 0.75 * correlation(best)) return lag;
  }
  // In a smooth cycle, a peak of the ranks is mostly noise.
  const Index back = first_return();
  return best == 1 || (back > 1 && distance(back) < distance(best)) ? back : best;
}

double RankEvidence::distance(Index lag) const {
  const bool has_pairs =
      lag < std::ssize(pairs_) && pairs_[lag] >= static_cast<double>(std::max<Index>(50, lag));
  return has_pairs ? distances_[lag] / pairs_[lag] : NAN;
}

/// Values have come back where they are about as near as neighbours are, after they were far apart.
Index RankEvidence::first_return() const {
  double farthest = distance(1);
  const auto is_back = [&](Index lag) {
    return distance(lag) < std::min(0.6 * farthest, 1.25 * distance(1));
  };
  Index first = 2;
  for (; !std::isnan(distance(first)) && !is_back(first); ++first)
    farthest = std::max(farthest, distance(first));
  double least = HUGE_VAL;
  Index end = first;
  for (; is_back(end); ++end) least = std::min(least, distance(end));
  if (end == first) return 1;
  // A smooth cycle comes back over many lags, and noise moves the nearest.
  while (distance(first) > 1.1 * least) ++first;
  while (distance(end - 1) > 1.1 * least) --end;
  for (const Index common : {48, 56, 60, 96, 120, 144, 168, 288, 300, 336, 365}) {
    if (first <= common && common < end) return common;
  }
  return (first + end - 1) / 2;
}

}  // namespace shoal
