#include "data/time/usual_step.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The roundest number within `tolerance` of `step`, on the clock face for dates.
Tick rounded_step(Tick step, Tick tolerance, bool dated) {
  std::vector<Tick> units{civil::kWeek, civil::kDay, civil::kHour, civil::kMinute};
  if (!dated) units.clear();
  for (Tick unit = dated ? 10 * civil::kSecond : 1'000'000'000'000'000'000; unit > 1; unit /= 10) {
    units.push_back(unit);
  }
  for (const Tick unit : units) {
    const auto round = narrow_tick((WideTick{step} + unit / 2) / unit * unit);
    if (round > 0 && std::abs(*round - step) <= tolerance) return *round;
  }
  return step;
}

struct GapCount {
  Tick gap;
  Index count;
};

std::vector<GapCount> count_sorted_gaps(std::span<const Tick> gaps) {
  std::vector<GapCount> tallies;
  for (const Tick gap : gaps) {
    if (tallies.empty() || tallies.back().gap != gap) tallies.push_back({gap, 0});
    ++tallies.back().count;
  }
  return tallies;
}

/// Of sorted gaps, the most frequent, or a frequent one that divides it. None if all differ.
std::optional<Tick> repeated_gap(const std::vector<Tick>& gaps) {
  const std::vector<GapCount> tallies = count_sorted_gaps(gaps);
  const GapCount most = *std::ranges::max_element(tallies, {}, &GapCount::count);
  if (most.count == 1) return std::nullopt;
  const auto divides = [&](GapCount t) {
    return most.gap % t.gap == 0 && 3 * t.count > most.count;
  };
  return std::ranges::find_if(tallies, divides)->gap;
}

}  // namespace

std::vector<Tick> differences(std::span<const Tick> ticks) {
  std::vector<Tick> gaps;
  for (std::size_t i = 1; i < ticks.size(); ++i) {
    if (ticks[i] <= ticks[i - 1]) continue;
    gaps.push_back(
        narrow_tick(WideTick{ticks[i]} - ticks[i - 1]).value_or(std::numeric_limits<Tick>::max()));
  }
  return gaps;
}

Tick common_divisor(std::span<const Tick> gaps) {
  return std::accumulate(gaps.begin(), gaps.end(), Tick{0}, std::gcd<Tick, Tick>);
}

Tick prevailing_divisor(std::vector<Tick> gaps, Index needed) {
  std::ranges::sort(gaps);
  std::vector<GapCount> tallies = count_sorted_gaps(gaps);
  std::ranges::stable_sort(tallies, std::greater{}, &GapCount::count);
  Tick divisor = 0;
  for (const GapCount next : tallies) {
    if (divisor != 0 && next.gap % divisor == 0) continue;
    divisor = std::gcd(divisor, next.gap);
    Index held = 0;
    for (const auto [gap, count] : tallies) held += gap % divisor == 0 ? count : 0;
    if (held >= needed) return divisor;
  }
  return 0;
}

Tick usual_step(std::vector<Tick> gaps, bool dated) {
  std::ranges::sort(gaps);
  const Tick median = gaps[(gaps.size() - 1) / 2];
  // A divisor far below the gaps is the clock's resolution, and no step of the series.
  const auto plausible = [&](Tick step) { return median / step <= 30; };
  const auto repeated = repeated_gap(gaps);
  if (repeated && plausible(*repeated) &&
      share_of(gaps, [&](Tick gap) { return gap % *repeated == 0; }) > 0.5) {
    return *repeated;
  }

  const auto far = [&](Tick gap) { return std::abs(gap - median) > median / 6; };
  std::vector<Tick> near = gaps;
  std::erase_if(near, far);
  if (2 * near.size() > gaps.size()) {  // Jitter, which the mean evens out.
    const Index count = std::ssize(near);
    const auto mean = (std::accumulate(near.begin(), near.end(), WideTick{count / 2})) / count;
    const auto error = static_cast<double>(near.back() - near.front()) / std::sqrt(count);
    return rounded_step(static_cast<Tick>(mean), static_cast<Tick>(error), dated);
  }

  const Tick divisor = common_divisor(gaps);
  if (plausible(divisor)) return divisor;
  return std::max(rounded_step(median, median / 6, dated) / divisor, Tick{1}) * divisor;
}

Tick recent_phase(std::span<const Tick> ticks, Tick step) {
  std::vector<Tick> phases;
  for (const Tick tick : recent_ticks(ticks)) {
    phases.insert(phases.begin(), civil::floor_mod(tick, step));
  }
  return std::ranges::max(phases, {},
                          [&](Tick phase) { return std::ranges::count(phases, phase); });
}

}  // namespace shoal
