#include "data/time/times.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/fail.h"
#include "data/time/date_column.h"
#include "data/time/number_time.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The codes that some row has, in order.
std::vector<Index> codes_in_use(const Column& column) {
  const std::vector<Index> counts = count_values(column);
  std::vector<Index> codes;
  for (Index code = 0; code < std::ssize(counts); ++code) {
    if (counts[code] > 0) codes.push_back(code);
  }
  return codes;
}

[[noreturn]] void refuse_time(const Columns& table, const Column& column, Index code,
                              std::string_view why) {
  fail("{}: {} {}", table.frame().locate(column.first_row(code), column), quote(column.texts[code]),
       why);
}

Clock::Kind kind_of_times(const Column& column) {
  constexpr Index kSample = 200;
  const std::vector<Index> codes = codes_in_use(column);
  const Index sample = std::min<Index>(kSample, std::ssize(codes));
  const Index numbers = std::count_if(codes.begin(), codes.begin() + sample, [&](Index code) {
    return NumberTime::parse(column.texts[code]).has_value();
  });
  const auto is_date = [&](Index code) {
    return parse_stamp(level_key(column.texts[code]), DateOrder::ymd, DateUse::time).has_value();
  };
  const bool dated = 2 * numbers < sample || (sample > 0 && std::ranges::all_of(codes, is_date));
  return dated ? Clock::Kind::date : Clock::Kind::number;
}

bool holds_day_numbers(const Column& column) {
  std::vector<NumberTime> numbers;
  for (const Index code : codes_in_use(column)) {
    const auto number = NumberTime::parse(column.texts[code]);
    if (!number) return false;
    numbers.push_back(*number);
  }
  return NumberDate::kind_of(numbers) == Clock::Kind::day_number;
}

/// 1,000 beside 999.
bool could_group_thousands(const Column& column, const std::vector<Index>& codes) {
  bool plain = false;
  for (const Index code : codes) {
    const std::string_view text = column.texts[code];
    const std::size_t comma = text.find(',');
    plain |= comma == std::string_view::npos;
    if (comma != std::string_view::npos && (text.size() != comma + 4 || text.starts_with('0'))) {
      return false;
    }
  }
  return plain;
}

bool zones_matter(const std::vector<Moment>& moments) {
  const auto time_of_day = [](const Moment& m) { return civil::floor_mod(m.micros, kTicksPerDay); };
  return std::ranges::any_of(moments, [](const Moment& m) { return m.offset.has_value(); }) &&
         std::ranges::adjacent_find(moments, std::not_equal_to{}, time_of_day) != moments.end();
}

/// On the clock as written. None for a week that its year lacks.
std::optional<Tick> tick_of(const Moment& moment, WeekRule weeks) {
  if (!moment.week) return moment.micros;
  const auto day = monday_of(*moment.week, weeks);
  return day ? std::optional(*day * civil::kDay) : std::nullopt;
}

/// A number of this form, or a date that can be read in one way only. Unix times are in UTC.
std::optional<Tick> read_number_or_date(std::string_view text, const NumberDate& form) {
  const auto number = NumberTime::parse(text);
  if (const auto tick = number ? form.read(*number) : std::nullopt) return tick;
  const auto stamp = parse_stamp(text, DateOrder::ymd, DateUse::time);
  if (!stamp || stamp->needs_order || stamp->could_lack_year) return std::nullopt;
  const auto tick = tick_of(stamp->moment, form.weeks);
  const Tick zone = form.is_unix() ? stamp->moment.offset.value_or(0) * civil::kMinute : 0;
  return tick ? std::optional(*tick - zone) : std::nullopt;
}

}  // namespace

Times::Times(Columns& table, std::span<const std::string> names,
             std::optional<DateOrder> date_order)
    : clock_{.columns = {names.begin(), names.end()}, .date_order = date_order} {
  read(table, true);
}

Times::Times(Columns& table, const Clock& clock, std::optional<DateOrder> date_order)
    : clock_(clock) {
  if (date_order) clock_.date_order = date_order;
  read(table, false);
}

void Times::read(Columns& table, bool finds) {
  if (clock_.columns.empty()) fail_usage("no time column is named");
  std::vector<const Column*> columns;
  for (std::string& name : clock_.columns) {
    const Column& column = table.text(name);
    if (std::ranges::count(columns, column.name, &Column::name) > 0) {
      fail_usage("the time column {} is named twice", quote(column.name));
    }
    for (const Index code : codes_in_use(column)) {
      if (!table.missing().among_numbers(column.texts[code])) continue;
      fail("{}: the time is missing; fill it in or remove the row",
           table.frame().locate(column.first_row(code), column));
    }
    name = column.name;
    columns.push_back(&column);
  }
  if (finds) clock_.kind = columns.size() > 1 ? Clock::Kind::date : kind_of_times(*columns[0]);
  // A spreadsheet that saves dates with no format gives their day numbers.
  if (clock_.kind == Clock::Kind::date && columns.size() == 1 && !clock_.applies_zones &&
      holds_day_numbers(*columns[0]))
    clock_.kind = Clock::Kind::day_number;
  if (clock_.kind == Clock::Kind::date) {
    read_dated(columns, table, finds);
    return;
  }
  if (!clock_.dated()) read_numbers(*columns[0], table, finds);
  if (clock_.dated()) read_numbered_dates(*columns[0], table, finds);
}

void Times::read_numbers(const Column& column, const Columns& table, bool finds) {
  const std::vector<Index> codes = codes_in_use(column);
  std::vector<NumberTime> numbers;
  numbers.reserve(codes.size());
  std::optional<Index> with_comma;
  for (const Index code : codes) {
    const auto number = NumberTime::parse(column.texts[code]);
    if (!number) {
      refuse_time(table, column, code,
                  fmt::format("is not a plain number, as {} times are; write it like 12 or 12.5",
                              finds ? "the other" : "the model's"));
    }
    if (!finds && number->decimals() > clock_.decimals) {
      refuse_time(
          table, column, code,
          fmt::format("has more decimals than the model's times ({}); round it or train again",
                      count_of(clock_.decimals, "decimal")));
    }
    clock_.decimals = std::max(clock_.decimals, number->decimals());
    numbers.push_back(*number);
    if (!with_comma && column.texts[code].find(',') != std::string_view::npos) with_comma = code;
  }
  if (with_comma && could_group_thousands(column, codes)) {
    refuse_time(table, column, *with_comma,
                "could have a decimal or a thousands comma; use a decimal point or no mark");
  }
  if (with_comma) decimal_ = ',';
  if (finds) clock_.kind = NumberDate::kind_of(numbers);
  if (clock_.dated()) return;

  std::vector<Tick> by_code(column.texts.size());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Index code = codes[i];
    const auto tick = numbers[i].tick(clock_.decimals);
    if (!tick) {
      refuse_time(table, column, code,
                  fmt::format("is too large for a time with {}; use a larger unit or a later start",
                              count_of(clock_.decimals, "decimal")));
    }
    by_code[code] = *tick;
  }
  ticks_.reserve(column.codes.size());
  for (const Dictionary::Code code : column.codes) ticks_.push_back(by_code[code]);
}

void Times::number_weeks(std::vector<Week> weeks, const Columns& table, bool finds) {
  const auto exists = [&](Week week) { return monday_of(week, clock_.weeks).has_value(); };
  if (weeks.empty() || (!finds && std::ranges::all_of(weeks, exists))) return;
  std::sort(weeks.begin(), weeks.end());
  const auto rule = fit_week_rule(weeks);
  for (std::size_t i = 0; i < weeks.size(); ++i) {
    // The first days of a year are often given the last week's number.
    const bool stands_alone = i > 0 && weeks[i - 1].year == weeks[i].year && weeks[i].number > 52 &&
                              weeks[i - 1].number < 48;
    if (exists(weeks[i]) || (rule && !stands_alone)) continue;
    fail("{}: week {} of {} does not fit the other weeks; fix it, or give dates",
         table.frame().source, weeks[i].number, weeks[i].year);
  }
  clock_.weeks = *rule;
}

void Times::read_numbered_dates(const Column& column, const Columns& table, bool finds) {
  if (clock_.kind == Clock::Kind::week_digits) {
    std::vector<Week> weeks;
    for (const Index code : codes_in_use(column)) {
      const auto number = NumberTime::parse(column.texts[code]);
      if (const auto week = number ? number->week() : std::nullopt) weeks.push_back(*week);
    }
    number_weeks(std::move(weeks), table, finds);
  }
  NumberDate& form = numbered_.emplace(
      NumberDate{.kind = clock_.kind, .decimals = clock_.decimals, .weeks = clock_.weeks});
  std::vector<Tick> by_code(column.texts.size());
  for (const Index code : codes_in_use(column)) {
    const std::string_view text = column.texts[code];
    const auto number = NumberTime::parse(text);
    auto tick = number ? form.read(*number) : std::nullopt;
    if (tick) {
      form.decimals = std::max(form.decimals, number->decimals());
      if (text.find(',') != std::string_view::npos) form.decimal_mark = ',';
      form.ends_day_at_24 |= form.kind == Clock::Kind::hour_digits && *number->tick(0) % 100 == 24;
    } else {
      tick = read_number_or_date(text, form);
      const auto as_number = tick ? form.write(*tick) : std::nullopt;
      if (!as_number || read_number_or_date(*as_number, form) != tick) {
        refuse_time(table, column, code,
                    fmt::format("does not fit the model's times ({}); fix it or train again",
                                kClockKinds[form.kind]));
      }
    }
    by_code[code] = *tick;
  }
  ticks_.reserve(column.codes.size());
  for (const Dictionary::Code code : column.codes) ticks_.push_back(by_code[code]);
}

void Times::read_dated(std::span<const Column* const> columns, const Columns& table, bool finds) {
  const Column& last = *columns.back();
  std::vector<Moment> moments;
  if (columns.size() > 1) {
    moments = parts_.emplace(columns, table.frame()).read(columns, table, clock_.date_order);
  } else {
    const MomentColumn dates = read_moments(last, table, clock_.date_order, DateUse::time);
    clock_.date_order = dates.order;
    moments.reserve(last.codes.size());
    for (const Dictionary::Code code : last.codes) moments.push_back(*dates.moments[code]);
  }
  if (moments.empty()) return;

  std::map<Week, Tick> mondays;
  std::vector<Week> weeks;
  for (const Moment& moment : moments) {
    if (moment.week && mondays.try_emplace(*moment.week).second) weeks.push_back(*moment.week);
  }
  number_weeks(std::move(weeks), table, finds);
  for (auto& [week, monday] : mondays) monday = *monday_of(week, clock_.weeks) * civil::kDay;
  for (Moment& moment : moments) {
    if (moment.week) moment.micros = mondays[*moment.week];
  }

  if (finds) clock_.applies_zones = zones_matter(moments);
  const auto shift = [&](const Moment& m) {
    return clock_.applies_zones ? *m.offset * civil::kMinute : 0;
  };
  ticks_.reserve(moments.size());
  for (const Moment& moment : moments) {
    if (clock_.applies_zones && !moment.offset) {
      const Index row = std::ssize(ticks_);
      fail("{}: {} has no time zone, but {} times have; add its offset, such as Z or +01:00",
           table.frame().locate(row, last), quote(last.text(row)), finds ? "other" : "the model's");
    }
    ticks_.push_back(moment.micros - shift(moment));
  }

  const Index latest = std::ranges::max_element(ticks_) - ticks_.begin();
  shift_ = shift(moments[latest]);
  const DateOrder order = clock_.date_order.value_or(DateOrder::dmy);
  style_ = parts_ ? parts_->style_of(columns, latest)
                  : parse_stamp(level_key(last.text(latest)), order, DateUse::time)->style;
  style_.weeks = clock_.weeks;
}

std::string Times::text(Tick tick) const {
  if (!clock_.dated()) return write_number_time(tick, clock_.decimals, decimal_);
  if (const auto number = numbered_ ? numbered_->write(tick) : std::nullopt) return *number;
  DateStyle style = style_;
  style.widen(written(tick));
  return style.write(written(tick));
}

std::vector<Column> Times::write(std::span<const Tick> ticks) const {
  std::unordered_map<Tick, Dictionary::Code> seen;
  std::vector<Tick> distinct;
  std::vector<Dictionary::Code> rows;
  rows.reserve(ticks.size());
  DateStyle style = style_;
  const bool styled = clock_.kind == Clock::Kind::date;
  for (const Tick tick : ticks) {
    const auto [entry, added] = seen.try_emplace(tick, distinct.size());
    rows.push_back(entry->second);
    if (!added) continue;
    distinct.push_back(written(tick));
    if (styled) style.widen(written(tick));
  }

  std::vector<Column> columns;
  for (Index i = 0; i < std::ssize(clock_.columns); ++i) {
    Column& column =
        columns.emplace_back(Column{.name = clock_.columns[i], .kind = Column::Kind::text});
    std::vector<Dictionary::Code> codes;
    codes.reserve(distinct.size());
    for (const Tick time : distinct) {
      codes.push_back(column.texts.add(parts_   ? parts_->write(i, time, style)
                                       : styled ? style.write(time)
                                                : text(time)));
    }
    column.codes.reserve(rows.size());
    for (const Dictionary::Code row : rows) column.codes.push_back(codes[row]);
  }
  return columns;
}

Tick Times::parse(std::string_view text, std::string_view option) const {
  std::vector<Tick> readings;
  if (!clock_.dated()) {
    const auto number = NumberTime::parse(trim(text));
    const bool fits = number && number->decimals() <= clock_.decimals;
    if (const auto tick = fits ? number->tick(clock_.decimals) : std::nullopt) return *tick;
  }
  if (const auto tick = numbered_ ? read_number_or_date(trim(text), *numbered_) : std::nullopt) {
    return *tick;
  }
  for (const DateOrder order : kEveryDateOrder) {
    if (!clock_.dated() || clock_.date_order.value_or(order) != order) continue;
    const auto stamp = parse_stamp(trim(text), order, DateUse::time);
    if (!stamp || (stamp->could_lack_year && style_.unit != DateStyle::Unit::month)) continue;
    const auto tick = tick_of(stamp->moment, clock_.weeks);
    const auto offset = stamp->moment.offset;
    if (!tick) continue;
    readings.push_back(*tick -
                       (clock_.applies_zones && offset ? *offset * civil::kMinute : shift_));
  }
  if (readings.empty() || std::ranges::min(readings) != std::ranges::max(readings)) {
    fail_usage("{}{} takes a time such as {}, not {}", option.starts_with('-') ? "" : "--", option,
               this->text(ticks_.empty() ? 0 : ticks_.back()), quote(text));
  }
  return readings.front();
}

}  // namespace shoal
