#pragma once

#include <span>
#include <vector>

#include "data/time/clock.h"

namespace shoal {

/// Which slots of a repeating cycle have steps. Slot 0 starts a cycle.
class OpeningTimes {
 public:
  /// Always open.
  OpeningTimes() = default;
  /// The closed weekdays and hours for which the rising `slots` of a series are evidence. Slot 0
  /// is the first of a Monday.
  static OpeningTimes find(std::span<const Index> slots, Index slots_per_day);

  [[nodiscard]] bool closes() const { return !closed_.empty(); }
  /// The number of open slots from slot 0 up to `slot`, which is not counted.
  [[nodiscard]] WideTick rank(WideTick slot) const;
  [[nodiscard]] bool is_open(WideTick slot) const { return rank(slot + 1) > rank(slot); }
  /// The first open slot from `slot` on.
  [[nodiscard]] WideTick first_from(WideTick slot) const;

  void serialize(auto& archive) {
    archive(cycle_);
    archive.raw(closed_);
    archive.raw(eras_);
  }

 private:
  friend struct CalendarJson;

  struct Run {
    Index begin = 0;
    Index end = 0;
  };

  /// From slot `begin` until the next era, the hours lie `shift` slots later than at the end of the
  /// series. Summer time does this to ticks in UTC.
  struct Era {
    Index begin = 0;
    Index shift = 0;
  };

  static std::vector<Era> find_eras(std::span<const Index> slots, Index slots_per_day);
  static OpeningTimes of_week(std::span<const Index> slots, Index slots_per_day);
  static OpeningTimes of_cycle(std::span<const Index> slots, Index cycle);
  [[nodiscard]] Index shift_at(WideTick slot) const;
  /// Splits a run that passes the end of the cycle.
  void close(Run run);
  /// The share of neighbouring slots that are not one step apart.
  [[nodiscard]] double miss_rate(std::span<const Index> slots) const;

  Index cycle_ = 1;
  std::vector<Run> closed_;  ///< A few, which do not overlap.
  std::vector<Era> eras_;
};

}  // namespace shoal
