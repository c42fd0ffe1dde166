#include "data/date_column.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/fail.h"

namespace shoal {
namespace {

constexpr std::array kOrders{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

/// A column's values under one order, up to the first that it cannot read.
struct Attempt {
  DateOrder order;
  std::vector<double> days;
};

}  // namespace

bool holds_dates(const Column& column, const MissingMarks& missing) {
  constexpr Index kSample = 200;
  Index dates = 0;
  Index others = 0;
  for (Index code = 0; code < std::min(kSample, column.texts.size()); ++code) {
    const std::string_view text = column.texts[code];
    if (missing.among_numbers(text)) continue;
    const auto reads = [&](DateOrder order) { return parse_date(text, order).has_value(); };
    ++(std::ranges::any_of(kOrders, reads) ? dates : others);
  }
  return dates > others;
}

DateColumn read_dates(const Column& column, const Columns& table, std::optional<DateOrder> order) {
  constexpr double kMissing =
      std::numeric_limits<double>::infinity();  // Unlike NaN, equal to itself.
  const std::vector<Index> counts = count_values(column);
  const auto attempt = [&](DateOrder candidate) {
    Attempt result{candidate, {}};
    for (Index code = 0; code < column.texts.size(); ++code) {
      const bool absent = counts[code] == 0 || table.missing().among_numbers(column.texts[code]);
      const auto days = absent ? kMissing : parse_date(column.texts[code], candidate);
      if (!days) break;
      result.days.push_back(*days);
    }
    return result;
  };
  std::vector<Attempt> attempts;
  for (const DateOrder candidate : kOrders) {
    if (!order || order == candidate) attempts.push_back(attempt(candidate));
  }
  Attempt& best =
      *std::ranges::max_element(attempts, {}, [](const Attempt& a) { return a.days.size(); });
  const auto locate = [&](Index code) {
    return table.frame().locate(column.first_row(code), column);
  };
  if (const Index code = std::ssize(best.days); code < column.texts.size()) {
    fail(
        "{}: {} is not a date like the others (read as {}); mend it, list it in --missing or set "
        "--date-format, or put the column in --categorical",
        locate(code), quote(column.texts[code]), kDateOrders[best.order]);
  }

  DateColumn result{.days = {}, .order = order};
  for (const Attempt& other : attempts) {
    if (other.days == best.days) continue;
    result.order = best.order;
    if (other.days.size() < best.days.size()) continue;
    const Index code = std::ranges::mismatch(best.days, other.days).in1 - best.days.begin();
    fail("{}: {} could be read as {} or as {}, and no other date settles which; set --date-format",
         locate(code), quote(column.texts[code]), kDateOrders[best.order],
         kDateOrders[other.order]);
  }
  result.days = std::move(best.days);
  std::ranges::replace(result.days, kMissing, std::numeric_limits<double>::quiet_NaN());
  return result;
}

}  // namespace shoal
