#include "data/time/opening_times.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The places in the cycle that have rows, in order, without those that only strays have.
std::vector<Index> visited_phases(std::span<const Index> slots, Index cycle) {
  constexpr Index kStrayRatio = 8;
  std::vector<Index> phases;
  phases.reserve(slots.size());
  for (const Index slot : slots) phases.push_back(civil::floor_mod(slot, cycle));
  std::ranges::sort(phases);
  std::vector<Index> counts;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    if (i == 0 || phases[i] != phases[i - 1]) counts.push_back(0);
    ++counts.back();
  }
  phases.erase(std::unique(phases.begin(), phases.end()), phases.end());
  const Index most = std::ranges::max(counts);
  std::vector<Index> visited;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    if (counts[i] * kStrayRatio > most) visited.push_back(phases[i]);
  }
  return visited;
}

}  // namespace

OpeningTimes OpeningTimes::of_cycle(std::span<const Index> slots, Index cycle) {
  constexpr Index kMostRuns = 16;
  constexpr double kMostMisses = 0.5;
  constexpr double kChance = 0.02;
  const std::vector<Index> visited = visited_phases(slots, cycle);
  std::vector<Run> empty;
  for (std::size_t i = 0; i < visited.size(); ++i) {
    const Index end = i + 1 < visited.size() ? visited[i + 1] : visited.front() + cycle;
    if (end > visited[i] + 1) empty.push_back({visited[i] + 1, end});
  }
  if (empty.empty()) return {};
  std::ranges::stable_sort(empty, {}, [](Run run) { return run.begin - run.end; });
  empty.resize(std::min<Index>(kMostRuns, std::ssize(empty)));

  OpeningTimes all;
  all.cycle_ = cycle;
  OpeningTimes proven = all;
  for (const Run run : empty) all.close(run);
  const double misses = all.miss_rate(slots);
  if (misses > kMostMisses) return {};
  for (const Run run : empty) {
    const Index length = run.end - run.begin;
    Index skips = 0;
    for (std::size_t i = 1; i < slots.size(); ++i) {
      const Index jump = slots[i] - slots[i - 1];
      if (jump <= length || jump > cycle) continue;
      if (civil::floor_mod(run.begin - slots[i - 1] - 1, cycle) + length < jump) ++skips;
    }
    // How often holes at this rate would line up so by chance. They come in bursts, so a long run
    // proves little more than a short one.
    const double chance =
        static_cast<double>(cycle) * std::pow(misses, skips * std::min<Index>(length, 3));
    if (skips >= 2 && chance < kChance) proven.close(run);
  }
  return proven;
}

OpeningTimes OpeningTimes::of_week(std::span<const Index> slots, Index slots_per_day) {
  OpeningTimes whole_week = of_cycle(slots, 7 * slots_per_day);
  if (slots_per_day == 1) return whole_week;

  // The same hours on every open day need less evidence than a pattern for the whole week.
  std::vector<Index> days;
  for (const Index slot : slots) {
    const Index day = civil::floor_div(slot, slots_per_day);
    if (days.empty() || days.back() != day) days.push_back(day);
  }
  const OpeningTimes weekdays = of_cycle(days, 7);
  const OpeningTimes hours = of_cycle(slots, slots_per_day);
  OpeningTimes same_hours;
  same_hours.cycle_ = 7 * slots_per_day;
  for (Index day = 0; day < 7; ++day) {
    const Index start = day * slots_per_day;
    for (const Run run :
         weekdays.is_open(day) ? hours.closed_ : std::vector{Run{0, slots_per_day}}) {
      same_hours.close({start + run.begin, start + run.end});
    }
  }
  const bool better =
      whole_week.closes() && whole_week.miss_rate(slots) < same_hours.miss_rate(slots);
  return better ? whole_week : same_hours;
}

std::vector<OpeningTimes::Era> OpeningTimes::find_eras(std::span<const Index> slots,
                                                       Index slots_per_day) {
  if (slots_per_day % 24 != 0) return {};
  const Index hour = slots_per_day / 24;
  std::vector<Run> openings;
  for (const Index slot : slots) {
    if (openings.empty() || slot - openings.back().end >= 3 * hour) openings.push_back({slot});
    openings.back().end = slot + 1;
  }
  const auto length = [](Run run) { return run.end - run.begin; };
  std::vector<Run> by_length = openings;
  std::ranges::sort(by_length, {}, length);
  const Index usual = length(by_length[by_length.size() / 2]);
  std::erase_if(openings, [&](Run run) { return length(run) != usual; });

  std::vector<Era> eras;
  for (const Run opening : openings) {
    const Index shift =
        civil::floor_mod(opening.begin - openings.back().begin + hour, slots_per_day) - hour;
    if ((shift == 0 || std::abs(shift) == hour) && (eras.empty() || eras.back().shift != shift)) {
      eras.push_back({opening.begin - hour, shift});
    }
  }
  // Clocks change twice a year; anything much more frequent is chance.
  return eras.size() > 1 && 4 * eras.size() <= openings.size() ? eras : std::vector<Era>{};
}

OpeningTimes OpeningTimes::find(std::span<const Index> slots, Index slots_per_day) {
  OpeningTimes fixed = of_week(slots, slots_per_day);
  if (!fixed.closes()) return fixed;
  OpeningTimes moving;
  moving.eras_ = find_eras(slots, slots_per_day);
  if (moving.eras_.empty()) return fixed;
  std::vector<Index> unshifted;
  unshifted.reserve(slots.size());
  for (const Index slot : slots) unshifted.push_back(slot - moving.shift_at(slot));
  OpeningTimes found = of_week(unshifted, slots_per_day);
  found.eras_ = std::move(moving.eras_);
  // The hour that an era repeats or leaves out must be a closed one.
  const Index hour = slots_per_day / 24;
  const bool seamless = std::ranges::all_of(found.eras_, [&](Era era) {
    return found.rank(era.begin - 1) == found.rank(era.begin + hour);
  });
  return seamless && found.miss_rate(slots) < fixed.miss_rate(slots) ? found : fixed;
}

Index OpeningTimes::shift_at(WideTick slot) const {
  if (eras_.empty()) return 0;
  return (std::ranges::upper_bound(eras_.begin() + 1, eras_.end(), slot, {}, &Era::begin) - 1)
      ->shift;
}

void OpeningTimes::close(Run run) {
  if (run.begin < cycle_) closed_.push_back({run.begin, std::min(run.end, cycle_)});
  if (run.end > cycle_) closed_.push_back({0, run.end - cycle_});
}

double OpeningTimes::miss_rate(std::span<const Index> slots) const {
  Index misses = 0;
  for (std::size_t i = 1; i < slots.size(); ++i) {
    if (first_from(slots[i - 1] + 1) != slots[i]) ++misses;
  }
  return static_cast<double>(misses) / static_cast<double>(slots.size());
}

WideTick OpeningTimes::rank(WideTick slot) const {
  if (!closes()) return slot;
  slot -= shift_at(slot);
  const WideTick cycles = civil::floor_div(slot, cycle_);
  const Index phase = civil::floor_mod(slot, cycle_);
  for (const Run run : closed_) {
    slot -= cycles * (run.end - run.begin) + std::clamp(phase, run.begin, run.end) - run.begin;
  }
  return slot;
}

WideTick OpeningTimes::first_from(WideTick slot) const {
  while (closes()) {
    const Index phase = civil::floor_mod(slot - shift_at(slot), cycle_);
    const auto run =
        std::ranges::find_if(closed_, [&](Run r) { return r.begin <= phase && phase < r.end; });
    if (run == closed_.end()) break;
    const auto era = std::ranges::upper_bound(eras_, slot, {}, &Era::begin);
    slot += run->end - phase;
    if (era != eras_.end()) slot = std::min<WideTick>(slot, era->begin);
  }
  return slot;
}

}  // namespace shoal
