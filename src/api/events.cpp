#include "api/events.h"

#include <algorithm>
#include <set>

#include "api/input.h"
#include "base/append.h"
#include "base/paths.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

class EventsFile {
 public:
  EventsFile(const std::string& path, const Settings& settings, const Schema& schema,
             std::vector<std::string>& warnings)
      : schema_(schema), frame_(read(path, settings, warnings)), columns_(*frame_, {}) {}

  /// Each row gets a name of its own there, and the dates are in no order.
  void add_to(EventCalendar& found, std::optional<DateOrder> date_order,
              std::vector<std::string>& warnings) {
    const std::vector<std::string> time = time_columns();
    static_cast<void>(columns_.require("name", "for the names of the events"));
    const Column& names = columns_.text("name");
    std::set<std::string> used{names.name};
    std::vector<const Column*> ids;
    for (const std::string& name : schema_.by) {
      ids.push_back(columns_.find(name) ? &columns_.text(name) : nullptr);
      if (ids.back() != nullptr) used.insert(ids.back()->name);
    }
    Clock clock = *schema_.clock;
    clock.columns = time;
    const Times times =
        clock.dated() ? Times(columns_, time, date_order) : Times(columns_, clock, {});
    if (times.clock().dated() != clock.dated())
      fail("{}: the series have dates, and the events have numbers; give their dates",
           frame_->source);
    used.insert(times.clock().columns.begin(), times.clock().columns.end());
    check_others(used, warnings);

    for (Index row = 0; row < frame_->rows; ++row) {
      if (names.text(row).empty())
        fail("{}: the event has no name; fill it in", frame_->locate(row, names));
      EventCalendar::Scope scope;
      for (const Column* id : ids)
        scope.emplace_back(id == nullptr || id->text(row) == "*" ? "" : id->text(row));
      found.dates[scope].push_back({std::ssize(found.names), times.written(times.ticks()[row])});
      found.names.emplace_back(names.text(row));
    }
  }

 private:
  /// Of how the data is read, only its encoding holds for this file too.
  [[nodiscard]] std::shared_ptr<const Frame> read(const std::string& path, const Settings& settings,
                                                  std::vector<std::string>& warnings) const {
    CsvRequest request;
    request.encoding = settings.csv.encoding;
    request.every_row = true;
    request.as_text = {"date", "name"};
    append(request.as_text, schema_.by);
    append(request.as_text, schema_.clock->columns);
    ThreadPool alone(1);
    Meter meter;
    return load_rows(to_path(path), request, Settings(OptionValues()), nullptr, alone, meter,
                     warnings);
  }

  [[nodiscard]] std::vector<std::string> time_columns() const {
    const std::vector<std::string>& own = schema_.clock->columns;
    const auto is_there = [&](const std::string& name) { return columns_.find(name).has_value(); };
    if (!is_there("date") && std::ranges::all_of(own, is_there)) return own;
    static_cast<void>(columns_.require("date", "for the dates of the events"));
    return {"date"};
  }

  /// A column of the data is most likely meant to choose some of the series.
  void check_others(const std::set<std::string>& used, std::vector<std::string>& warnings) const {
    std::vector<std::string> of_data = names_of(schema_.features);
    append(of_data, names_of(schema_.left_out));
    for (const std::string& name : of_data) {
      if (const auto place = columns_.find(name);
          place && !used.contains(frame_->columns[*place].name))
        fail(
            "{}: only a --by column can limit an event to some series, and {} is none; add it to "
            "--by, or remove it from the events",
            frame_->source, quote(name));
    }
    std::vector<std::string> others = frame_->names();
    std::erase_if(others, [&](const std::string& name) { return used.contains(name); });
    if (!others.empty())
      warnings.push_back(
          fmt::format("{}: an event has a date, a name and any --by columns, so {} was not read",
                      frame_->source, quote_some(others, 5)));
  }

  const Schema& schema_;
  std::shared_ptr<const Frame> frame_;
  Columns columns_;
};

/// Whether these rising dates have come about once a year, and the next would be due by `last`.
bool is_overdue(std::span<const Tick> ticks, Tick last) {
  constexpr Tick kYear = 365 * civil::kDay;
  constexpr Tick kMove = 36 * civil::kDay;  // As far as Easter's.
  const auto year_before = std::ranges::lower_bound(ticks, ticks.back() - kYear - kMove);
  const Tick since = last - ticks.back();
  return *year_before <= ticks.back() - kYear + kMove && since >= kYear - kMove &&
         since < 2 * kYear;
}

}  // namespace

EventCalendar read_events(const Settings& settings, const Schema& schema,
                          std::vector<std::string>& warnings) {
  const auto given = settings.reading().date_order;
  EventCalendar found;
  for (const std::string& path : settings.events) {
    EventsFile(path, settings, schema, warnings)
        .add_to(found, given ? given : schema.clock->date_order, warnings);
  }
  EventCalendar events = schema.events ? *schema.events : EventCalendar();
  events.update(found);
  return events;
}

void warn_of_unknown_ids(const EventCalendar& events, const Dataset& rows,
                         std::vector<std::string> ids, std::vector<std::string>& warnings) {
  if (rows.frame->whole) return;
  for (Index group = 0; group < rows.groups.size(); ++group)
    ids.emplace_back(rows.groups.id(group));
  const std::size_t columns = rows.schema().by.size();
  std::vector<std::set<std::string>> values(columns, {""});
  for (const std::string& id : ids) {
    const std::vector<std::string> parts = split_id(id, columns);
    for (std::size_t i = 0; i < columns; ++i) values[i].insert(parts[i]);
  }
  std::set<std::string> lacking;
  for (const auto& [scope, dates] : events.dates) {
    for (std::size_t i = 0; i < columns; ++i) {
      if (!values[i].contains(scope[i])) lacking.insert(scope[i]);
    }
  }
  if (lacking.empty()) return;
  warnings.push_back(fmt::format("some events are for {}, which no series has",
                                 quote_some(std::vector(lacking.begin(), lacking.end()), 5)));
}

void set_training_events(const Settings& settings, const Dataset& rows, bool is_fold,
                         Schema& schema, std::vector<std::string>& warnings) {
  if (settings.events.empty() && !schema.events) return;
  if (schema.has_own_calendars)
    fail_usage("a model of the first release cannot learn --events; train without --init");
  EventCalendar events = read_events(settings, schema, warnings);
  const Times& times = *rows.times;
  if (!schema.events) {
    events.zone = times.written(0);
    events.trained_from = std::numeric_limits<Tick>::max();
    events.trained_until = std::numeric_limits<Tick>::min();
  }
  for (Index row = 0; row < rows.frame->rows; ++row) {
    if (!rows.encoder.has_target(row)) continue;
    events.trained_from = std::min(events.trained_from, times.written(times.ticks()[row]));
    events.trained_until = std::max(events.trained_until, times.written(times.ticks()[row]));
  }
  const auto is_seen = [&](const auto& scope) {
    return std::ranges::any_of(scope.second, [&](const EventCalendar::Date& date) {
      return date.tick >= events.trained_from && date.tick <= events.trained_until;
    });
  };
  if (!settings.events.empty() && !is_fold && events.trained_from <= events.trained_until) {
    if (std::ranges::none_of(events.dates, is_seen))
      fail("no event lies between {} and {}, so none can be learned; add their earlier dates",
           times.text(events.trained_from - events.zone),
           times.text(events.trained_until - events.zone));
    warn_of_unknown_ids(events, rows, {}, warnings);
  }
  schema.events = std::make_shared<EventCalendar>(std::move(events));
}

std::vector<std::string> doubts_of_events(const Schema& schema, const Times& times, Tick first,
                                          Tick last) {
  if (!schema.events) return {};
  const EventCalendar& events = *schema.events;
  std::vector<std::vector<Tick>> by_event(events.names.size());
  for (const auto& [scope, dates] : events.dates) {
    for (const auto& [event, tick] : dates) by_event[event].push_back(tick);
  }
  std::vector<std::string> unseen;
  std::vector<std::string> overdue;
  for (std::size_t event = 0; event < by_event.size(); ++event) {
    std::vector<Tick>& ticks = by_event[event];
    std::ranges::sort(ticks);
    const auto comes = [&](Tick from, Tick until) {
      return std::ranges::lower_bound(ticks, from) < std::ranges::upper_bound(ticks, until);
    };
    if (comes(times.written(first), times.written(last)) &&
        !comes(events.trained_from, events.trained_until))
      unseen.push_back(events.names[event]);
    if (schema.clock->dated() && !ticks.empty() && ticks.back() < times.written(first) &&
        is_overdue(ticks, times.written(last)))
      overdue.push_back(events.names[event]);
  }
  std::vector<std::string> doubts;
  if (!unseen.empty())
    doubts.push_back(fmt::format(
        "training never saw the event {}, so it has no effect; give it the name of an earlier one "
        "like it",
        quote_some(unseen, 5)));
  if (!overdue.empty())
    doubts.push_back(
        fmt::format("the yearly event {} has no next date, and is left out of the forecast; add it "
                    "with --events",
                    quote_some(overdue, 5)));
  return doubts;
}

}  // namespace shoal
