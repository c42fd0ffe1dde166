#include "model/file/calendar_json.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "io/dates/civil.h"

namespace shoal {
namespace {

void require_of_calendar(bool holds) {
  if (!holds) fail("its calendar is malformed");
}

}  // namespace

Json CalendarJson::write(const FileCalendar& calendar) {
  const Calendar& steps = calendar.steps;
  Json json{{"step", steps.step_}, {"slack", steps.slack_}};
  if (steps.origin_) json["origin"] = *steps.origin_;
  if (const auto& rule = steps.months_) {
    json["months"] = {{"day", rule->day},
                      {"business", rule->business},
                      {"time", rule->time},
                      {"earlier_day", rule->earlier_day},
                      {"earliest_day", rule->earliest_day},
                      {"weekday", rule->weekday}};
  }
  auto closed = steps.open_.closed_;
  std::ranges::sort(closed, {}, &OpeningTimes::Run::begin);
  for (const auto [begin, end] : closed) json["closed_steps"].push_back(std::array{begin, end});
  for (Index date = 0; date < ClosedDates::kDates; ++date) {
    if (calendar.closed.dates[date]) json["closed_dates"].push_back(date);
  }
  return json;
}

FileCalendar CalendarJson::read(const Json& json, bool dated) {
  FileCalendar calendar{{json.at("step"), dated}};
  Calendar& steps = calendar.steps;
  steps.slack_ = json.at("slack");
  if (json.contains("origin")) steps.origin_ = json["origin"].get<Tick>();
  require_of_calendar(steps.step_ >= 1 && steps.slack_ >= 0);
  if (json.contains("months")) {
    const Json& months = json["months"];
    const MonthRule& rule = steps.months_.emplace(
        MonthRule{months.at("day"), months.at("business"), months.at("time"),
                  months.at("earlier_day"), months.at("earliest_day"), months.at("weekday")});
    require_of_calendar(dated && rule.is_valid());
  } else {
    require_of_calendar(steps.slack_ <= steps.step_ / 3);
  }
  if (json.contains("closed_steps")) {
    require_of_calendar(dated && !steps.months_ && steps.origin_ &&
                        kTicksPerDay % steps.step_ == 0);
    OpeningTimes& open = steps.open_;
    open.cycle_ = civil::kWeek / steps.step_;
    Index last = 0;
    for (const auto [begin, end] : json["closed_steps"].get<std::vector<std::array<Index, 2>>>()) {
      require_of_calendar(last <= begin && begin < end && end <= open.cycle_);
      open.closed_.push_back({begin, last = end});
    }
    require_of_calendar(open.rank(open.cycle_) > 0);
  }
  for (const Index date : json.value("closed_dates", std::vector<Index>())) {
    require_of_calendar(dated && steps.step_ticks() >= civil::kMinute && date >= 0 &&
                        date < ClosedDates::kDates);
    calendar.closed.dates.set(date);
  }
  return calendar;
}

}  // namespace shoal
