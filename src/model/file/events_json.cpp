#include "model/file/events_json.h"

#include <nlohmann/json.hpp>

#include "base/fail.h"

namespace shoal {

Json events_to_json(const EventCalendar& events) {
  Json json{{"names", events.names},
            {"zone", events.zone},
            {"trained_from", events.trained_from},
            {"trained_until", events.trained_until},
            {"scopes", Json::array()}};
  for (const auto& [scope, dates] : events.dates) {
    Json& own = json["scopes"].emplace_back(Json{{"id", scope}, {"dates", Json::array()}});
    for (const auto& [event, tick] : dates) own["dates"].push_back({event, tick});
  }
  return json;
}

EventCalendar events_from_json(const Json& json, const Schema& schema) {
  EventCalendar events{.names = json.at("names").get<std::vector<std::string>>(),
                       .zone = json.at("zone"),
                       .trained_from = json.at("trained_from"),
                       .trained_until = json.at("trained_until")};
  const auto is_time = [&](Tick tick) {
    constexpr Tick kFarthest = Tick{4'000'000} * kTicksPerDay;
    return !schema.clock->dated() || (tick > -kFarthest && tick < kFarthest);
  };
  const Tick most_zone = schema.clock->dated() ? kTicksPerDay : 0;
  bool is_sound = schema.forecasts() && events.zone >= -most_zone && events.zone <= most_zone;
  for (const Json& own : json.at("scopes")) {
    const auto scope = own.at("id").get<EventCalendar::Scope>();
    std::vector<EventCalendar::Date>& dates = events.dates[scope];
    for (const Json& date : own.at("dates")) {
      const auto [event, tick] = dates.emplace_back(EventCalendar::Date{date.at(0), date.at(1)});
      is_sound &= event >= 0 && event < std::ssize(events.names) && is_time(tick);
    }
    is_sound &= scope.size() == schema.by.size() && std::ranges::is_sorted(dates);
  }
  if (!is_sound) fail("its events are malformed");
  return events;
}

}  // namespace shoal
