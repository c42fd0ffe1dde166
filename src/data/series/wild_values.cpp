#include "data/series/wild_values.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/statistics.h"
#include "data/table/wild_cells.h"

namespace shoal {
namespace {

class WildValues {
 public:
  explicit WildValues(std::span<const double> values)
      : values_(values), sorted_(values.begin(), values.end()) {
    std::erase_if(sorted_, [](double value) { return std::isnan(value); });
    sort_values(sorted_);
    tame_ = sorted_;
  }

  /// Slips can hide marks, and marks can hide slips.
  std::vector<Index> find() {
    drop_slips();
    drop_mark(true);
    drop_mark(false);
    drop_slips();
    return steps_outside(tame_);
  }

 private:
  [[nodiscard]] std::vector<Index> steps_outside(std::span<const double> kept) const {
    std::vector<Index> steps;
    for (Index step = 0; step < std::ssize(values_) && kept.size() < sorted_.size(); ++step) {
      if (values_[step] < kept.front() || values_[step] > kept.back()) steps.push_back(step);
    }
    return steps;
  }

  /// Whether the values that `kept` would leave out are one stretch at the end of the
  /// series, or come at nearly equal distances.
  [[nodiscard]] bool has_pattern(std::span<const double> kept) const {
    std::vector<Index> steps = steps_outside(kept);
    std::erase_if(steps, [&](Index step) {
      return values_[step] < tame_.front() || values_[step] > tame_.back();
    });
    if (steps.size() < 2) return false;
    if (steps.back() - steps.front() + 1 == std::ssize(steps))
      return steps.back() + 1 == std::ssize(values_);
    std::adjacent_difference(steps.begin(), steps.end(), steps.begin());
    const auto [least, most] = std::ranges::minmax(std::span(steps).subspan(1));
    return steps.size() > 2 && 4 * most <= 5 * least;
  }

  [[nodiscard]] Index count_of_tame(double value) const {
    return std::ranges::upper_bound(tame_, value) - std::ranges::lower_bound(tame_, value);
  }

  /// Grows the bulk of the values outward, until the next is too far from it.
  void drop_slips() {
    const Index count = std::ssize(tame_);
    if (count < WildLimits::kLeastValues) return;
    const Index most = std::min(count / 4, 3 + count / 100);
    const Index zeros = count_of_tame(0);
    const double far_alone = count >= WildLimits::kManyValues && 10 * zeros < count
                                 ? WildLimits::kFarAlone
                                 : WildLimits::kFar;
    Index first = most;
    Index last = count - 1 - most;
    const auto reaches = [&](Index next, Index edge) {
      const double extent = std::max(tame_[last] - tame_[first], std::abs(tame_[count / 2]));
      const double far = next == 0 || next == count - 1 ? far_alone : WildLimits::kFar;
      return extent == 0 || std::abs(tame_[next] - tame_[edge]) <= far * extent;
    };
    for (bool grew = true; std::exchange(grew, false);) {
      for (; last + 1 < count && reaches(last + 1, last); grew = true) ++last;
      for (; first > 0 && reaches(first - 1, first); grew = true) --first;
    }
    const auto kept = tame_.subspan(first, last + 1 - first);
    if (!has_pattern(kept)) tame_ = kept;
  }

  /// The lowest or the highest value, however often it comes.
  void drop_mark(bool lowest) {
    if (tame_.empty()) return;
    const double mark = lowest ? tame_.front() : tame_.back();
    const std::size_t repeats = count_of_tame(mark);
    const auto others = tame_.subspan(lowest ? repeats : 0, tame_.size() - repeats);
    if (others.size() < 2 || mark == 0) return;
    const bool is_nines = is_all_nines(mark);
    const bool is_only_negative = mark < 0 && others.front() >= 0;
    const double gap = lowest ? others.front() - mark : mark - others.back();
    const double range = others.back() - others.front();
    const double extent = std::max(range, std::abs(others[others.size() / 2]));
    const bool is_mark =
        is_nines ? is_only_negative ||
                       (range > 0 && gap > WildLimits::kFarMark * (mark < 0 ? range : extent))
                 : repeats > 1 && range > 0 &&
                       gap > (mark < 0 ? WildLimits::kFarMark : WildLimits::kFar) * extent &&
                       !has_pattern(others);
    if (is_mark) tame_ = others;
  }

  std::span<const double> values_;
  std::vector<double> sorted_;
  std::span<const double> tame_;  ///< The part of those that is not wild.
};

}  // namespace

std::vector<Index> wild_steps(std::span<const double> values) {
  return WildValues(values).find();
}

}  // namespace shoal
