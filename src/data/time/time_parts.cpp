#include "data/time/time_parts.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "data/time/clock_change.h"
#include "data/time/date_column.h"
#include "data/time/number_time.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

using TimePart = TimeParts::Part;

struct TimePartRule {
  std::string_view names;  ///< Folded, each between spaces.
  int low;
  int high;
  std::string_view wanted;
};

constexpr std::array<TimePartRule, 11> kTimePartRules{{
    {" year years yr yyyy yy isoyear ", 0, 9999, "a year"},
    {" quarter qtr q ", 1, 4, "a quarter from 1 to 4"},
    {" month months mon mo mm mnth mth ", 1, 12, "a month's name or a number from 1 to 12"},
    {" week wk ww weekofyear isoweek weeknumber weekno ", 0, Week::kMostInYear,
     "a week from 1 to 53"},
    {" day days dd dy dayofmonth ", 1, 31, "a day from 1 to 31"},
    {" hour hours hr hh hourofday ", 0, 25, "an hour from 0 to 24"},
    {" minute minutes min mi mn ", 0, 59, "a minute from 0 to 59"},
    {" second seconds sec ss ", 0, 60, "a second from 0 to 60"},
    {"", 0, 0, "a date"},
    {"", 0, 0, "a time of day such as 13:05 or 1:05 PM"},
    {"", 0, 2400, "a time of day such as 1305"},
}};

constexpr std::size_t part_index(TimePart part) {
  return static_cast<std::size_t>(part);
}

bool is_day_cell(std::string_view cell) {
  return std::ranges::any_of(kEveryDateOrder, [&](DateOrder order) {
    const auto stamp = parse_stamp(level_key(cell), order, DateUse::time);
    return stamp && stamp->style.unit == DateStyle::Unit::day;
  });
}

/// Dots also make dates and decimals, so all cells must fit, and show that they are neither.
bool holds_dotted_times(const Column& column, bool after_date) {
  bool all_days = !after_date;
  bool all_decimals = true;
  for (Index code = 0; code < column.texts.size(); ++code) {
    const std::string_view cell = column.texts[code];
    if (!parse_time_of_day(cell)) return false;
    all_days = all_days && is_day_cell(cell);
    all_decimals = all_decimals && NumberTime::parse(cell) &&
                   (cell.ends_with(".00") || cell.ends_with(".25") || cell.ends_with(".50"));
  }
  return !all_days && !all_decimals;
}

/// 0, 30, 100 and so on to 2330.
bool holds_hours_and_minutes(const Column& column) {
  Tick most = 0;
  for (Index code = 0; code < column.texts.size(); ++code) {
    const auto number = NumberTime::parse(column.texts[code]);
    const Tick value = number && number->decimals() == 0 ? number->tick(0).value_or(-1) : -1;
    if (value < 0 || value > 2400 || value % 100 > 59) return false;
    most = std::max(most, value);
  }
  return most >= 100;
}

std::optional<TimePart> evident_part(const Column& column, bool after_date) {
  const std::string_view cell = column.codes.empty() ? "" : column.text(0);
  const bool dotted = cell.find_first_not_of("0123456789.") == std::string_view::npos;
  if (parse_time_of_day(cell) && (!dotted || holds_dotted_times(column, after_date)))
    return TimePart::time;
  if (is_day_cell(cell)) return TimePart::date;
  if (after_date && holds_hours_and_minutes(column)) return TimePart::hour_and_minute;
  const std::string name = " " + fold(column.name) + " ";
  for (std::size_t i = 0; i < kTimePartRules.size(); ++i) {
    if (kTimePartRules[i].names.find(name) != std::string_view::npos) return TimePart(i);
  }
  if (cell.size() == 2 && cell.starts_with('Q')) return TimePart::quarter;
  return parse_month_name(cell) ? std::optional(TimePart::month) : std::nullopt;
}

/// The longest run of parts that has room for the evident ones.
std::vector<TimePart> part_sequence(const std::vector<std::optional<TimePart>>& evident) {
  using enum TimeParts::Part;
  const auto seen = [&](TimePart part) { return std::ranges::count(evident, part) > 0; };
  if (seen(quarter)) return {year, quarter};
  if (seen(week)) return {year, week};
  std::vector<TimePart> parts = seen(date) ? std::vector{date} : std::vector{year, month, day};
  if (seen(time) || seen(hour_and_minute)) {
    parts.push_back(seen(time) ? time : hour_and_minute);
  } else {
    for (const TimePart part : {hour, minute, second}) parts.push_back(part);
  }
  return parts;
}

std::optional<Moment> parse_time_part(std::string_view text, TimePart part) {
  if (part == TimePart::time) {
    const auto stamp = parse_time_of_day(text);
    return stamp ? std::optional(stamp->moment) : std::nullopt;
  }
  if (const auto month = parse_month_name(text); month && part == TimePart::month) {
    return Moment{*month};
  }
  if (part == TimePart::quarter && (text.starts_with('Q') || text.starts_with('q'))) {
    text.remove_prefix(1);
  }
  const TimePartRule& rule = kTimePartRules[part_index(part)];
  const auto number = NumberTime::parse(text);
  const auto value = number && number->decimals() == 0 ? number->tick(0) : std::nullopt;
  if (!value || *value < rule.low || *value > rule.high) return std::nullopt;
  return Moment{part == TimePart::year && *value < 100 ? civil::full_year(*value) : *value};
}

}  // namespace

TimeParts::TimeParts(std::span<const Column* const> columns, const Frame& frame) {
  std::vector<std::optional<Part>> evident;
  std::vector<std::string> names;
  for (const Column* column : columns) {
    const auto part = evident_part(*column, std::ranges::count(evident, Part::date) > 0);
    evident.push_back(std::ranges::count(evident, part) > 0 ? std::nullopt : part);  // MM and mm.
    names.push_back(column->name);
  }
  std::vector<Part> left = part_sequence(evident);
  bool fits = left.size() >= columns.size();
  left.resize(columns.size());
  for (const auto part : evident) fits &= !part || std::erase(left, *part) == 1;
  if (!fits) {
    fail(
        "{}: columns {} do not make a time; give year,month[,day[,hour[,minute[,second]]]], "
        "year,quarter, year,week, date,time or date,hour[,minute]",
        frame.source, quote_some(names));
  }
  auto next = left.begin();
  for (const auto part : evident) fields_.push_back({part ? *part : *next++});
}

bool TimeParts::has(Part part) const {
  return std::ranges::count(fields_, part, &Field::part) > 0;
}

std::vector<std::optional<Moment>> TimeParts::read_field(Field& field, const Column& column,
                                                         const Columns& table) {
  const std::vector<Index> counts = count_values(column);
  std::vector<std::optional<Moment>> values(counts.size());
  for (Index code = 0; code < column.texts.size(); ++code) {
    if (counts[code] == 0) continue;
    const std::string_view text = column.texts[code];
    values[code] = parse_time_part(text, field.part);
    if (!values[code]) {
      fail("{}: {} is not {}; fix it, or name the time columns year, month, day and so on",
           table.frame().locate(column.first_row(code), column), quote(text),
           kTimePartRules[part_index(field.part)].wanted);
    }
    if (text.size() == 2 && text.starts_with('0')) field.width = 2;
    field.lettered |= !is_digit(text.front());
    field.spelled |= field.lettered && text.size() > 4;
    if (field.part == Part::hour_and_minute && text.starts_with("00")) field.width = 4;
    ends_day_at_24_ |= values[code]->micros == (field.part == Part::hour              ? 24
                                                : field.part == Part::hour_and_minute ? 2400
                                                                                      : -1);
  }
  return values;
}

std::vector<Moment> TimeParts::read(std::span<const Column* const> columns, const Columns& table,
                                    std::optional<DateOrder>& order) {
  std::vector<std::vector<std::optional<Moment>>> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (fields_[i].part == Part::date) {
      MomentColumn dates = read_moments(*columns[i], table, order, DateUse::time);
      order = dates.order;
      fields_[i].compact = NumberTime::parse(columns[i]->text(0)).has_value();
      values.push_back(std::move(dates.moments));
    } else {
      values.push_back(read_field(fields_[i], *columns[i], table));
    }
  }
  const bool by_week = has(Part::week);
  std::vector<Moment> moments(table.frame().rows);
  for (Index row = 0; row < std::ssize(moments); ++row) {
    std::array<Index, kTimePartRules.size()> parts{1970, 1, 1, 1, 1};
    std::size_t finest = 0;  // The column to blame for a day that does not exist.
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Part part = fields_[i].part;
      const Moment& value = *values[i][columns[i]->codes[row]];
      parts[part_index(part)] = value.micros;
      if (part == Part::time) moments[row].offset = value.offset;
      if (part == Part::day || part == Part::date) finest = i;
    }
    const auto [year, quarter, month, week, day, hour, minute, second, date, time, digits] = parts;
    if (by_week) {
      moments[row].week = {int(year), int(week)};
      continue;
    }
    const auto days = civil::day_from({int(year), int(month + 3 * quarter - 3), int(day)});
    if (!days || date % civil::kDay != 0) {
      fail("{}: {} {}", table.frame().locate(row, *columns[finest]),
           quote(columns[finest]->text(row)),
           days ? "has a time of day already; give this column alone as the time"

                : fmt::format("is not a day of {:04}-{:02}; fix it", year, month));
    }
    Tick& micros = moments[row].micros =
        *days * civil::kDay + date + time + (hour + digits / 100) * civil::kHour +
        (minute + digits % 100) * civil::kMinute + second * civil::kSecond;
    // Power markets give that number to the hour which a clock change repeats.
    if (hour == 25 && !may_change_clocks(micros -= 23 * civil::kHour)) {
      const Column& hours =
          *columns[std::ranges::find(fields_, Part::hour, &Field::part) - fields_.begin()];
      fail("{}: '25' is not an hour from 0 to 24; fix it", table.frame().locate(row, hours));
    }
  }
  return moments;
}

DateStyle TimeParts::style_of(std::span<const Column* const> columns, Index row) const {
  if (has(Part::quarter)) return {.unit = DateStyle::Unit::quarter, .mark = "-Q"};
  if (has(Part::week)) return {.unit = DateStyle::Unit::week, .mark = "-W"};
  if (!has(Part::day) && !has(Part::date)) return {.unit = DateStyle::Unit::month};
  DateStyle style{.time_parts = has(Part::second)                               ? 3
                                : has(Part::hour) || has(Part::hour_and_minute) ? 2
                                                                                : 0};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (fields_[i].part == Part::time) style = parse_time_of_day(columns[i]->text(row))->style;
  }
  return style;
}

std::string TimeParts::write(Index index, Tick micros, const DateStyle& style) const {
  const Field& field = fields_[index];
  Index day = civil::day_of(micros);
  if (ends_day_at_24_ && micros - day * civil::kDay < (has(Part::hour) ? civil::kHour : 1)) --day;
  const Index time = micros - day * civil::kDay;
  const civil::Date date = civil::date_of(day);
  const auto number = [&](Index value) { return fmt::format("{:0{}}", value, field.width); };
  switch (field.part) {
    case Part::year:
      return fmt::format("{:04}", has(Part::week) ? week_of(day, style.weeks).year : date.year);
    case Part::quarter:
      return (field.lettered ? "Q" : "") + number((date.month + 2) / 3);
    case Part::month: {
      const std::string_view name = civil::kMonthNames[date.month - 1];
      if (!field.lettered) return number(date.month);
      return std::string(field.spelled ? name : name.substr(0, 3));
    }
    case Part::week:
      return number(week_of(day, style.weeks).number);
    case Part::day:
      return number(date.day);
    case Part::hour:
      return number(time / civil::kHour);
    case Part::minute:
      return number(time / civil::kMinute % 60);
    case Part::second:
      return number(time / civil::kSecond % 60);
    case Part::hour_and_minute:
      return number(time / civil::kHour * 100 + time / civil::kMinute % 60);
    case Part::date:
      return DateStyle{.mark = field.compact ? "" : "-"}.write(day * civil::kDay);
    case Part::time:
      break;
  }
  return style.write_time(micros);
}

}  // namespace shoal
