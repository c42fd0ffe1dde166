#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/time/clock.h"

namespace shoal {

/// The dates of holidays and other named events.
struct EventCalendar {
  /// A value for each id column, or "" for any.
  using Scope = std::vector<std::string>;

  struct Date {
    Index event = 0;  ///< The place of its name.
    Tick tick = 0;    ///< As it is written, with no time zone.

    auto operator<=>(const Date&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  /// Takes over the dates of `later`. For each name and scope that it has, they replace those from
  /// its first date on. The names keep their places.
  void update(const EventCalendar& later);
  /// Those of the series whose id has these parts, in order. A total has those of all its series.
  [[nodiscard]] std::vector<Date> dates_of(const Scope& id) const;

  std::vector<std::string> names{};
  std::map<Scope, std::vector<Date>> dates{};  ///< Each list is in order.
  Tick zone = 0;                               ///< What a written time has more than its tick.
  /// The written times of the first and the last target in training.
  Tick trained_from = 0;
  Tick trained_until = 0;
};

}  // namespace shoal
