#include "data/table/wild_cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "data/table/sampling.h"

namespace shoal {
namespace {

constexpr Index kLeastValues = 10;
constexpr double kGap = 3;
constexpr double kByChance = 0.01;

/// How many of the sorted values at one end are wild. `from_end(i)` is the i-th from that end.
template <class FromEnd>
Index wild_at_end(Index count, Index most, const FromEnd& from_end) {
  const double median = from_end(count / 2);
  Index first = count / 2;
  Index last = first;
  while (first > 0 && from_end(first - 1) == median) --first;
  while (last + 1 < count && from_end(last + 1) == median) ++last;
  const Index unusual = count - (last + 1 - first);
  // In a power-law tail, i times the logarithm of the i-th ratio of neighbours is exponential, and
  // its mean is Hill's estimate. The distances are from the other end, so that none is near 0.
  const double origin = from_end(count - 1 - most);
  const auto spacing = [&](Index i) {
    return static_cast<double>(i) * std::log((from_end(i - 1) - origin) / (from_end(i) - origin));
  };
  for (Index i = std::min(most, unusual / 5); i > 0; --i) {
    const double rest = std::abs(from_end(i) - origin);
    if (rest == 0 || std::abs(from_end(i - 1) - from_end(i)) <= kGap * rest) continue;
    constexpr Index kTail = 20;
    constexpr double kUnheardOf = 8;
    double sum = 0;
    Index next = i + 1;
    for (; next <= std::min(i + kTail, count / 2) && from_end(next) != origin; ++next)
      sum += spacing(next) * static_cast<double>(next - i) / static_cast<double>(next);
    if (spacing(i) * static_cast<double>(next - i - 1) >= kUnheardOf * sum) return i;
  }
  return 0;
}

template <class Predicate>
std::vector<Index> rows_where(std::span<const Index> rows, const Predicate& holds) {
  std::vector<Index> some;
  std::ranges::copy_if(rows, std::back_inserter(some), holds);
  return some;
}

template <class Predicate>
double share_where(std::span<const Index> rows, const Predicate& holds) {
  return static_cast<double>(std::ranges::count_if(rows, holds)) / static_cast<double>(rows.size());
}

/// Of the values that those rows have. It is everything if one of them has none.
Bounds range_of(const ColumnValues& column, std::span<const Index> rows) {
  Bounds range{HUGE_VAL, -HUGE_VAL};
  for (const Index row : rows)
    range = range.joined(std::isnan(column[row]) ? Bounds() : Bounds{column[row], column[row]});
  return range;
}

/// Whether `some` of the rows are more alike in one feature than rows drawn at random would be.
bool are_told_apart(const Encoder& encoder, std::span<const Index> rows,
                    std::span<const Index> some) {
  if (some.size() < 2) return false;
  const auto count = static_cast<double>(some.size());
  double least = 1;
  for (const ColumnValues& input : encoder.inputs()) {
    const Bounds range = range_of(input, some);
    const double share = share_where(rows, [&](Index row) { return !range.excludes(input[row]); });
    least = std::min(least, count * std::pow(share, count - 1));
  }
  for (const ColumnValues& category : encoder.categories()) {
    std::set<double> all;
    std::set<double> own;
    for (const Index row : rows) all.insert(category[row]);
    for (const Index row : some) own.insert(category[row]);
    const double share = share_where(rows, [&](Index row) { return own.contains(category[row]); });
    const auto levels = static_cast<double>(own.size());
    least = std::min(least,
                     std::pow(share, count - levels) *
                         std::pow(std::min(1.0, share * static_cast<double>(all.size())), levels));
  }
  return least * static_cast<double>(encoder.inputs().size() + encoder.categories().size()) <
         kByChance;
}

/// Whether a value that stands apart from the `rest` is one that people write for no value.
bool is_sentinel(double value, Index repeats, Bounds rest) {
  const double gaps = std::abs(value - rest.clamp(value)) / (rest.high - rest.low);
  if (!(rest.high > rest.low && gaps > 1)) return false;
  constexpr double kAbsurd = 1e4;
  return is_all_nines(value) ? repeats > 1 || value < 0
                             : gaps > (value < 0 && rest.low >= 0 ? kGap : kAbsurd) && repeats > 2;
}

std::span<const double> without_sentinels(std::span<const double> sorted) {
  const auto low = std::ranges::upper_bound(sorted, sorted.front());
  const auto high = std::ranges::lower_bound(sorted, sorted.back());
  if (high - low < kLeastValues) return sorted;
  // A typo among the rest must not hide a mark, so their range leaves out a few.
  const Index spare = (high - low) / 50;
  const Bounds rest{low[spare], high[-1 - spare]};
  return {
      is_sentinel(sorted.front(), low - sorted.begin(), {*low, rest.high}) ? low : sorted.begin(),
      is_sentinel(sorted.back(), sorted.end() - high, {rest.low, high[-1]}) ? high : sorted.end()};
}

/// The range of a target's `sorted` values without up to `most` wild ones at each end.
Bounds target_range(const Encoder& encoder, std::span<const Index> rows, const ColumnValues& target,
                    std::span<const double> sorted, Index most) {
  const std::span<const double> kept = without_wild(sorted, most);
  const auto are_real = [&](std::span<const double> far) {
    // Typos differ from each other, unlike the values at a limit.
    if (far.size() > 2 && far.front() == far.back()) return true;
    return far.empty() ||
           are_told_apart(encoder, rows, rows_where(rows, [&](Index row) {
                            return target[row] >= far.front() && target[row] <= far.back();
                          }));
  };
  return {are_real({sorted.begin(), kept.begin()}) ? sorted.front() : kept.front(),
          are_real({kept.end(), sorted.end()}) ? sorted.back() : kept.back()};
}

}  // namespace

bool is_all_nines(double value) {
  const double size = std::abs(value);
  const double rest = std::pow(10, std::round(std::log10(size))) - size;
  return size >= 99 && std::ranges::any_of(std::array{1.0, 0.1, 0.01}, [&](double unit) {
           return std::abs(rest - unit) < unit / 100;
         });
}

std::span<const double> without_wild(std::span<const double> sorted, Index most) {
  const Index count = std::ssize(sorted);
  if (count < kLeastValues) return sorted;
  most = std::clamp<Index>(most, 1, count / kLeastValues);
  const Index low = wild_at_end(count, most, [&](Index i) { return sorted[i]; });
  const Index high = wild_at_end(count, most, [&](Index i) { return sorted[count - 1 - i]; });
  return sorted.subspan(low, count - low - high);
}

Bounds feature_range(const Encoder& encoder, std::span<const Index> rows, Index input,
                     std::span<const double> sorted) {
  const std::span<const double> kept =
      without_wild(sorted, std::max<Index>(3, std::ssize(sorted) / 100));
  const ColumnValues& values = encoder.inputs()[input];
  const auto have_extreme_targets = [&](Bounds others) {
    if (encoder.schema().task != Task::regression) return false;
    const std::vector<Index> far =
        rows_where(rows, [&](Index row) { return others.excludes(values[row]); });
    return std::ranges::any_of(encoder.fitted_targets(), [&](const ColumnValues& target) {
      const Bounds range = range_of(target, far);
      const double share =
          std::min(share_where(rows, [&](Index row) { return !(target[row] < range.low); }),
                   share_where(rows, [&](Index row) { return !(target[row] > range.high); }));
      return far.size() > 1 && 2 * std::pow(share, far.size()) < kByChance;
    });
  };
  Bounds range{kept.front(), kept.back()};
  if (sorted.front() < range.low && have_extreme_targets({.low = range.low}))
    range.low = sorted.front();
  if (sorted.back() > range.high && have_extreme_targets({.high = range.high}))
    range.high = sorted.back();
  return range;
}

TargetBounds::TargetBounds(const Encoder& encoder, std::span<const Index> rows, bool keeps_wild)
    : kept(encoder.schema().targets.size()), undoubted(kept) {
  if (encoder.schema().task != Task::regression || encoder.schema().goal != Goal::fit) return;
  for (std::size_t t = 0; t < kept.size(); ++t) {
    const ColumnValues& target = encoder.fitted_targets()[t];
    const std::vector<double> all = sorted_values(target, rows, std::ssize(rows));
    if (all.empty()) continue;
    const std::span<const double> sorted = keeps_wild ? std::span(all) : without_sentinels(all);
    const Index count = std::ssize(sorted);
    const auto bounds_without = [&](Index most) -> Bounds {
      const Bounds range = keeps_wild ? Bounds{all.front(), all.back()}
                                      : target_range(encoder, rows, target, sorted, most);
      // Many zeros and nothing below them are a floor.
      const bool has_floor = all.front() == 0 && count >= kLeastValues && all[2 + count / 100] == 0;
      return {has_floor ? 0 : range.low - (range.high - range.low),
              range.high + (range.high - range.low)};
    };
    kept[t] = bounds_without(std::max<Index>(3, count / 50));
    undoubted[t] = bounds_without(count);
  }
}

bool is_beyond(std::span<const ColumnValues> columns, std::span<const Bounds> bounds, Index row) {
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (bounds[i].excludes(columns[i][row])) return true;
  }
  return false;
}

}  // namespace shoal
