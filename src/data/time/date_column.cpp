#include "data/time/date_column.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// A column's values under one order, up to the first that it cannot read.
struct DateAttempt {
  DateOrder order;
  std::vector<std::optional<Moment>> moments{};
  bool needs_order = false;
  bool could_lack_years = true;
};

DateAttempt attempt_dates(const Column& column, const std::vector<Index>& counts,
                          const MissingMarks& missing, DateOrder order, DateUse use) {
  DateAttempt attempt{order};
  for (Index code = 0; code < column.texts.size(); ++code) {
    const std::string_view text = column.texts[code];
    if (counts[code] == 0 || missing.among_numbers(text)) {
      attempt.moments.emplace_back();
      continue;
    }
    const auto stamp = parse_stamp(level_key(text), order, use);
    if (!stamp) break;
    attempt.moments.emplace_back(stamp->moment);
    attempt.needs_order |= stamp->needs_order;
    attempt.could_lack_years &= stamp->could_lack_year;
  }
  return attempt;
}

/// Whether values such as Jan-20 run through the months rather than through the numbers. Jan-01,
/// Feb-01 does, but those may be first days.
bool runs_through_months(const std::vector<std::optional<Moment>>& moments) {
  Index lead = 0;
  bool only_firsts = true;
  std::optional<civil::Date> last;
  for (const auto& moment : moments) {
    if (!moment) continue;
    const civil::Date date = civil::date_of(civil::day_of(moment->micros));
    if (last) lead += (date.year == last->year ? 1 : 0) - (date.month == last->month ? 1 : 0);
    only_firsts &= date.year == civil::full_year(1);
    last = date;
  }
  return lead > 0 && !only_firsts;
}

}  // namespace

double date_wave(double day, double period, double quarter_turns) {
  return std::sin(2 * std::numbers::pi * (std::fmod(day, period) / period + quarter_turns / 4));
}

bool holds_dates(const Column& column, const MissingMarks& missing) {
  constexpr Index kSample = 200;
  Index dates = 0;
  Index others = 0;
  for (Index code = 0; code < std::min(kSample, column.texts.size()); ++code) {
    const std::string_view text = column.texts[code];
    if (missing.among_numbers(text)) continue;
    const auto reads = [&](DateOrder order) { return parse_date(text, order).has_value(); };
    ++(std::ranges::any_of(kEveryDateOrder, reads) ? dates : others);
  }
  return dates > others;
}

MomentColumn read_moments(const Column& column, const Columns& table,
                          std::optional<DateOrder> order, DateUse use) {
  const std::vector<Index> counts = count_values(column);
  std::vector<DateAttempt> attempts;
  for (const DateOrder candidate : kEveryDateOrder) {
    if (order && order != candidate) continue;
    const DateAttempt& attempt =
        attempts.emplace_back(attempt_dates(column, counts, table.missing(), candidate, use));
    if (!attempt.needs_order && std::ssize(attempt.moments) == column.texts.size()) break;
  }
  DateAttempt& best = *std::ranges::max_element(
      attempts, {}, [](const DateAttempt& a) { return a.moments.size(); });
  const auto cell = [&](Index code) {
    return fmt::format("{}: {}", table.frame().locate(column.first_row(code), column),
                       quote(column.texts[code]));
  };
  if (const Index code = std::ssize(best.moments); code < column.texts.size()) {
    if (use == DateUse::time && !best.needs_order && !order) {
      fail("{} is not a date; write it like 2020-01-31, 2020-01-31 13:05, 2020-01 or 2020Q1",
           cell(code));
    }
    fail("{} is not a date like the others (read as {}); fix it{}", cell(code),
         kDateOrders[best.order],
         use == DateUse::time
             ? " or set --date-format"
             : ", list it in --missing or set --date-format, or put the column in --categorical");
  }

  MomentColumn result{.moments = {}, .order = order};
  for (const DateAttempt& other : attempts) {
    if (other.moments == best.moments) continue;
    result.order = best.order;
    if (other.moments.size() < best.moments.size()) continue;
    const auto differing = std::ranges::mismatch(best.moments, other.moments).in1;
    fail("{} could be read as {} or as {}, and no other date shows which; set --date-format",
         cell(differing - best.moments.begin()), kDateOrders[best.order], kDateOrders[other.order]);
  }
  if (use == DateUse::time && best.could_lack_years && !order && !column.codes.empty()) {
    if (!runs_through_months(best.moments)) {
      fail(
          "{} could end in a day or in a year; write the years in full, or set --date-format "
          "%b-%y if it is a year",
          cell(column.codes.front()));
    }
    result.order = DateOrder::mdy;
  }
  result.moments = std::move(best.moments);
  return result;
}

DateColumn read_dates(const Column& column, const Columns& table, std::optional<DateOrder> order) {
  const MomentColumn read = read_moments(column, table, order, DateUse::feature);
  DateColumn result{.days = {}, .order = read.order};
  result.days.reserve(read.moments.size());
  for (const auto& moment : read.moments) {
    result.days.push_back(moment ? fractional_days(*moment)
                                 : std::numeric_limits<double>::quiet_NaN());
  }
  return result;
}

}  // namespace shoal
