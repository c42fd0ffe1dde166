#include "data/time/event_calendar.h"

#include <algorithm>

#include "base/append.h"

namespace shoal {
namespace {

void sort_dates(std::vector<EventCalendar::Date>& dates) {
  std::ranges::sort(dates);
  dates.erase(std::unique(dates.begin(), dates.end()), dates.end());
}

}  // namespace

void EventCalendar::update(const EventCalendar& later) {
  std::map<std::string, Index> places;
  for (const std::string& name : names) places.emplace(name, places.size());
  for (const std::string& name : later.names) {
    if (places.emplace(name, names.size()).second) names.push_back(name);
  }
  for (const auto& [scope, later_dates] : later.dates) {
    std::vector<Date> added = later_dates;
    for (Date& date : added) date.event = places[later.names[date.event]];
    sort_dates(added);
    std::vector<Date>& own = dates[scope];
    std::erase_if(own, [&](const Date& date) {
      const auto first = std::ranges::lower_bound(added, date.event, {}, &Date::event);
      return first != added.end() && first->event == date.event && first->tick <= date.tick;
    });
    append(own, added);
    sort_dates(own);
  }
}

std::vector<EventCalendar::Date> EventCalendar::dates_of(const Scope& id) const {
  std::vector<Date> found;
  // The starts of the scopes that suit the id.
  for (std::vector<Scope> starts(1); !starts.empty();) {
    const Scope start = std::move(starts.back());
    starts.pop_back();
    auto next = dates.lower_bound(start);
    const auto has_start = [&] {
      return next != dates.end() && std::equal(start.begin(), start.end(), next->first.begin());
    };
    if (!has_start()) continue;
    if (start.size() == id.size() || id[start.size()] == "*") {
      for (; has_start(); ++next) append(found, next->second);
      continue;
    }
    starts.emplace_back(start).emplace_back();
    if (!id[start.size()].empty()) starts.emplace_back(start).push_back(id[start.size()]);
  }
  sort_dates(found);
  return found;
}

}  // namespace shoal
