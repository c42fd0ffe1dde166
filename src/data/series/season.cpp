#include "data/series/season.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "base/vector_math.h"
#include "data/series/series_kernels.h"

namespace shoal {
namespace {

constexpr std::size_t kMostRows = 6000;
/// Of a series' pairs of steps. With fewer known, its correlations count for less.
constexpr double kLeastShare = 0.05;

/// Takes out a polynomial of this degree and leaves a mean square of 1, with 0 in place of NaN.
/// Returns false if nothing is left.
bool standardise(std::vector<double>& x, int degree) {
  const Index n = std::ssize(x);
  std::vector<std::vector<double>> basis(degree + 1, std::vector<double>(n));
  double known = 0;
  for (Index i = 0; i < n; ++i) {
    const double at = 2 * static_cast<double>(i) / static_cast<double>(n) - 1;
    double power = std::isnan(x[i]) ? 0 : 1;
    known += power;
    if (power == 0) x[i] = 0;
    for (auto& term : basis) term[i] = std::exchange(power, power * at);
  }
  const double before = dot_product(x, x);
  const auto remove = [n](const std::vector<double>& term, std::vector<double>& from) {
    const double share = dot_product(term, from) / dot_product(term, term);
    for (Index i = 0; i < n; ++i) from[i] -= share * term[i];
  };
  for (int d = 0; d <= degree; ++d) {
    for (int higher = d + 1; higher <= degree; ++higher) remove(basis[d], basis[higher]);
    remove(basis[d], x);
  }
  const double left = dot_product(x, x);
  if (!(left > 1e-18 * before)) return false;
  for (double& value : x) value *= std::sqrt(known / left);
  return true;
}

/// The steps from each value to the next, with the wildest hundredth on either side cut down.
std::vector<double> tamed_changes(const std::vector<double>& x) {
  std::vector<double> changes(x.size());
  std::adjacent_difference(x.begin(), x.end(), changes.begin());
  changes.erase(changes.begin());
  std::vector<double> sorted = changes;
  std::erase_if(sorted, [](double change) { return std::isnan(change); });
  sort_values(sorted);
  if (sorted.empty()) return changes;
  const std::size_t cut = sorted.size() / 100;
  for (double& change : changes)
    change = std::clamp(change, sorted[cut], sorted[sorted.size() - 1 - cut]);
  return changes;
}

/// 1 for each value and 0 for each NaN; empty if there is no NaN.
std::vector<double> where_known(std::span<const double> x) {
  std::vector<double> known;
  if (std::ranges::none_of(x, [](double value) { return std::isnan(value); })) return known;
  for (const double value : x) known.push_back(std::isnan(value) ? 0 : 1);
  return known;
}

/// For each lag below `lags`, the sum of the products of the values that lie so far apart.
std::vector<double> autocovariances(std::span<const double> x, Index lags) {
  std::vector<double> sums(lags);
  add_lagged_products(x, sums);
  return sums;
}

/// For each such lag: of `n` values, those that are known together with the one so much later.
std::vector<double> count_pairs(std::span<const double> known, Index n, Index lags) {
  std::vector<double> pairs = autocovariances(known, lags);
  for (Index lag = 0; lag < lags; ++lag)
    pairs[lag] = known.empty() ? static_cast<double>(n - lag) : std::max(1.0, pairs[lag]);
  return pairs;
}

}  // namespace

SeasonEvidence::SeasonEvidence(std::span<const double> series) {
  series = series.last(std::min(series.size(), kMostRows));
  std::vector<double> values(series.begin(), series.end());
  const Index n = std::ssize(values);
  if (n < 6) return;
  if (std::ranges::none_of(values, [](double value) { return value <= 0; })) {
    for (double& value : values) value = std::log(value);
  }
  std::vector<double> changes = tamed_changes(values);
  const std::vector<double> has_value = where_known(values);
  const std::vector<double> has_change = where_known(changes);
  if (!standardise(values, 2) || !standardise(changes, 0)) return;
  rows_ = static_cast<double>(n);
  const Index lags = std::min(kLongestFoundSeason + 1, n - 4) + 1;
  const Index short_lags = std::min(lags, n / 3 + 2);
  const std::vector<double> of_changes = autocovariances(changes, lags);
  const std::vector<double> change_pairs = count_pairs(has_change, n - 1, lags);
  const std::vector<double> of_values = autocovariances(values, short_lags);
  const std::vector<double> value_pairs = count_pairs(has_value, n, short_lags);
  lags_.resize(lags);
  for (Index lag = 1; lag < lags; ++lag) {
    lags_[lag].changes = of_changes[lag];
    lags_[lag].pairs = change_pairs[lag];
    if (lag >= short_lags) continue;
    const double share = value_pairs[lag] / static_cast<double>(n - lag);
    lags_[lag].values = of_values[lag] / rows_ / std::max(share, kLeastShare);
    lags_[lag].series = 1;
  }
}

SeasonEvidence& SeasonEvidence::operator+=(const SeasonEvidence& other) {
  lags_.resize(std::max(lags_.size(), other.lags_.size()));
  for (std::size_t i = 0; i < other.lags_.size(); ++i) {
    lags_[i].values += other.lags_[i].values;
    lags_[i].series += other.lags_[i].series;
    lags_[i].changes += other.lags_[i].changes;
    lags_[i].pairs += other.lags_[i].pairs;
  }
  rows_ += other.rows_;
  return *this;
}

Index SeasonEvidence::season(std::span<const Index> suggested) const {
  const auto values = [&](Index lag) { return lags_[lag].values / lags_[lag].series; };
  std::vector<Index> peaks;
  double lowest = 1;
  // A lag that only a few long series reach says little about the rest.
  for (Index lag = 2; lag + 1 < std::ssize(lags_) && 3 * lags_[lag + 1].series > lags_[1].series;
       ++lag) {
    lowest = std::min(lowest, values(lag - 1));
    const double height = values(lag);
    if (height > values(lag - 1) && height >= values(lag + 1) &&
        height > std::max(0.3, 3.5 / std::sqrt(rows_)) && height > lowest + 0.2 &&
        changes(lag) > 0.1) {
      peaks.push_back(lag);
    }
  }
  Index found = 1;
  if (!peaks.empty()) {
    const double highest = values(*std::ranges::max_element(peaks, {}, values));
    found = *std::ranges::find_if(peaks, [&](Index lag) { return values(lag) >= 0.7 * highest; });
  }
  // A slow swing, such as the year's, hides a short cycle from the values but not from the changes.
  if (const Index ripple = cycle_of_changes(); ripple > 1 && (found == 1 || found % ripple == 0))
    found = ripple;
  for (const Index lag : suggested) {
    // Noise can move a broad peak a little off the calendar's own cycle.
    if (12 * std::abs(lag - found) <= lag) return lag;
    const bool repeats =
        lag < std::ssize(lags_) && changes(lag) > std::max(0.1, 2 / std::sqrt(lags_[lag].pairs));
    if (repeats && (found == 1 || (found % lag == 0 && changes(lag) > 0.7 * changes(found))))
      return lag;
  }
  return found;
}

Index SeasonEvidence::cycle_of_changes() const {
  const auto holds = [&](Index lag) {
    return lag + 1 < std::ssize(lags_) && 3 * lags_[lag + 1].series > lags_[1].series;
  };
  double highest = 0;
  for (Index lag = 2; holds(lag); ++lag) highest = std::max(highest, changes(lag));
  double lowest = 1;
  for (Index lag = 2; holds(2 * lag); ++lag) {
    lowest = std::min(lowest, changes(lag - 1));
    const double least =
        std::max({0.75 * highest, 0.2, 4 / std::sqrt(lags_[lag].pairs), lowest + 0.2});
    if (changes(lag) > least && changes(lag) > std::max(changes(lag - 1), changes(lag + 1)) &&
        changes(2 * lag) > 0.7 * changes(lag))
      return lag;
  }
  return 1;
}

}  // namespace shoal
