#include "io/dates/dates.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// A number in a date, or a month's name (with no digits).
struct DatePart {
  int value = 0;
  int digits = 0;
};

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : text_(text) {}

  [[nodiscard]] bool done() const { return text_.empty(); }
  [[nodiscard]] std::string_view rest() const { return text_; }

  /// Takes one of the characters, if it is next, and returns it, or else 0.
  char take_one(std::string_view choices) {
    if (done() || choices.find(text_.front()) == std::string_view::npos) return 0;
    const char taken = text_.front();
    text_.remove_prefix(1);
    return taken;
  }

  bool take_word(std::string_view word) {
    if (!std::ranges::equal(text_.substr(0, word.size()), word, {}, ascii_lower, ascii_lower))
      return false;
    text_.remove_prefix(word.size());
    return true;
  }

  std::optional<DatePart> take_number() {
    DatePart part;
    for (; !done() && is_digit(text_.front()) && part.digits < 9; ++part.digits) {
      part.value = part.value * 10 + (text_.front() - '0');
      text_.remove_prefix(1);
    }
    return part.digits > 0 ? std::optional(part) : std::nullopt;
  }

  std::optional<DatePart> take_part() {
    if (const auto number = take_number()) return number;
    for (int month = 0; month < 12; ++month) {
      if (take_word(civil::kMonthNames[month]) || (month == 8 && take_word("sept")) ||
          take_word(civil::kMonthNames[month].substr(0, 3))) {
        return DatePart{month + 1, 0};
      }
    }
    return std::nullopt;
  }

 private:
  std::string_view text_;
};

std::optional<Stamp> stamp_on(std::optional<Index> day, DateStyle::Unit unit,
                              std::string_view mark) {
  if (!day) return std::nullopt;
  return Stamp{.moment = {*day * civil::kDay}, .style = {.unit = unit, .mark = mark}};
}

std::optional<Stamp> day_stamp(DatePart year, DatePart month, DatePart day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
      day.digits > 2) {
    return std::nullopt;
  }
  if (year.digits == 2) year.value = civil::full_year(year.value);
  return stamp_on(civil::day_from({year.value, month.value, day.value}), DateStyle::Unit::day, "-");
}

std::optional<Stamp> month_stamp(DatePart year, DatePart month, std::string_view mark = "-") {
  auto stamp = day_stamp(year, month, {1, 1});
  if (stamp) stamp->style = {.unit = DateStyle::Unit::month, .mark = mark};
  return stamp;
}

std::optional<Stamp> quarter_stamp(DatePart year, std::optional<DatePart> quarter,
                                   std::string_view mark) {
  if (!quarter || quarter->digits != 1 || year.digits != 4) return std::nullopt;
  return stamp_on(civil::day_from({year.value, quarter->value * 3 - 2}), DateStyle::Unit::quarter,
                  mark);
}

/// The forms that only DateUse::time has.
std::optional<Stamp> scan_period(DateScanner& in) {
  if (in.take_word("q")) {
    const auto quarter = in.take_number();
    in.take_one(" -/");
    return quarter_stamp(in.take_number().value_or(DatePart{}), quarter, "-Q");
  }
  const auto a = in.take_part();
  if (!a) return std::nullopt;
  if (a->digits == 0) {
    in.take_one("- ");
    const auto year = in.take_number();
    auto stamp = year && year->digits == 2 && in.done() ? month_stamp(*year, *a) : std::nullopt;
    if (stamp) stamp->could_lack_year = year->value > 0 && year->value <= 31;
    return stamp;
  }
  if (a->digits == 6 && civil::is_likely_year(a->value / 100)) {
    return month_stamp({a->value / 100, 4}, {a->value % 100, 2}, "");
  }
  if (a->digits == 8 && civil::is_likely_year(a->value / 10000)) {
    return stamp_on(civil::day_from({a->value / 10000, a->value / 100 % 100, a->value % 100}),
                    DateStyle::Unit::day, "");
  }
  if (a->digits != 4) return std::nullopt;
  for (const std::string_view mark : {"Q", "-Q", " Q", "W", "-W", "M", "-M", "-"}) {
    if (!in.take_word(mark)) continue;
    const auto b = in.take_number();
    if (!b || b->digits > 2) return std::nullopt;
    if (mark.back() == 'Q') return quarter_stamp(*a, b, mark);
    if (mark == "-") return b->digits == 2 ? month_stamp(*a, *b) : std::nullopt;
    if (mark.back() == 'M') return month_stamp(*a, *b, mark);
    if (b->value > Week::kMostInYear) return std::nullopt;
    return Stamp{.moment = {.week = Week{a->value, b->value}},
                 .style = {.unit = DateStyle::Unit::week, .mark = mark}};
  }
  return std::nullopt;
}

std::optional<Stamp> scan_day(DateScanner& in, DateOrder order) {
  constexpr std::string_view kMarks = "-/., ";
  const auto a = in.take_part();
  const char mark = in.take_one(kMarks);
  in.take_one(" ");
  const auto b = in.take_part();
  if (!a || !b) return std::nullopt;
  if (in.done()) {  // A month. Codes such as 1234-5 and numbers such as 2020.01 are not.
    if ((a->digits == 0 || mark == '/') && b->digits == 4) return month_stamp(*b, *a);
    const bool month = a->digits == 4 && civil::is_likely_year(a->value) && b->digits != 1;
    return month && mark != '.' && mark != ',' ? month_stamp(*a, *b) : std::nullopt;
  }
  const char second_mark = in.take_one(kMarks);
  in.take_one(" ");
  const auto c = in.take_number();
  if (!c) return std::nullopt;
  if (a->digits == 0) return day_stamp(*c, *a, *b);
  if (a->digits == 4) return day_stamp(*a, *b, *c);
  if (b->digits == 0) return day_stamp(*c, *b, *a);
  if (mark != second_mark || mark == ',' || mark == ' ') return std::nullopt;
  auto stamp = order == DateOrder::ymd   ? day_stamp(*a, *b, *c)
               : order == DateOrder::dmy ? day_stamp(*c, *b, *a)
                                         : day_stamp(*c, *a, *b);
  if (stamp) stamp->needs_order = true;
  return stamp;
}

bool scan_zone(DateScanner& in, Stamp& stamp) {
  stamp.style.zone = in.rest();
  in.take_one(" ");
  if (in.take_word("z") || in.take_word("utc") || in.take_word("gmt")) stamp.moment.offset = 0;
  const char sign = in.take_one("+-");
  if (sign == 0) return true;
  const auto first = in.take_number();
  const auto second = in.take_one(":") != 0 ? in.take_number() : DatePart{};
  if (!first || !second || first->digits > 4 || second->digits > 2) return false;
  const int minutes = first->digits > 2 ? first->value / 100 * 60 + first->value % 100
                                        : first->value * 60 + second->value;
  stamp.moment.offset = sign == '-' ? -minutes : minutes;
  return minutes <= 24 * 60;
}

/// Adds the time of day, which must be all that is left, to `stamp`.
bool scan_time(DateScanner& in, Stamp& stamp) {
  auto hour = in.take_number();
  const char mark = in.take_one(":.h");
  auto minute = mark != 0 ? in.take_number() : DatePart{};
  auto second = in.take_one(mark == '.' ? "." : ":") != 0 ? in.take_number() : DatePart{};
  const auto fraction = in.take_one(".,") != 0 ? in.take_number() : DatePart{};
  if (!hour || !minute || !second || !fraction) return false;
  if (mark == 0 && (hour->digits == 4 || hour->digits == 6)) {  // ISO's basic form.
    const auto take_last = [&] {
      return DatePart{std::exchange(hour->value, hour->value / 100) % 100, 2};
    };
    if (hour->digits == 6) second = take_last();
    minute = take_last();
  }
  DateStyle& style = stamp.style;
  style.decimals = fraction->digits;
  style.time_parts = second->digits + fraction->digits > 0 ? 3 : minute->digits > 0 ? 2 : 1;
  if (minute->digits == 0 && fraction->digits > 0) return false;
  if (mark == '.' && minute->digits != 2) return false;
  if (const bool afternoon = in.take_word("pm") || in.take_word(" pm");
      afternoon || in.take_word("am") || in.take_word(" am")) {
    if (hour->value > 12) return false;
    hour->value = hour->value % 12 + (afternoon ? 12 : 0);
  }
  if (hour->value > 24 || minute->value > 59 || second->value > 60) return false;
  std::int64_t nanos = fraction->value;
  for (int i = fraction->digits; i < 9; ++i) nanos *= 10;
  stamp.moment.micros += hour->value * civil::kHour + minute->value * civil::kMinute +
                         second->value * civil::kSecond + (nanos + 500) / 1000;
  return scan_zone(in, stamp) && in.done();
}

void make_plain_iso(Stamp& stamp) {
  stamp.style.time_parts = std::max(stamp.style.time_parts, 2);
  const auto offset = stamp.moment.offset;
  if (!offset) return;
  const int minutes = std::abs(*offset);
  stamp.style.zone = minutes == 0 ? "Z"
                                  : fmt::format("{}{:02}:{:02}", *offset < 0 ? '-' : '+',
                                                minutes / 60, minutes % 60);
}

}  // namespace

DateOrder parse_date_order(std::string_view format) {
  std::string order;
  for (const char c : format) {
    const char part = ascii_lower(c) == 'b' ? 'm' : ascii_lower(c);
    const bool wanted = part == 'd' || part == 'm' || part == 'y';
    if (wanted && order.find(part) == std::string::npos) order += part;
  }
  if (order == "my") return DateOrder::mdy;
  return kDateOrders.parse(std::ranges::count(kDateOrders.spellings, order) > 0 ? order : format);
}

std::optional<Stamp> parse_stamp(std::string_view text, DateOrder order, DateUse use) {
  DateScanner in(text);
  for (const std::string_view weekday : {"mon", "tues", "wednes", "thurs", "fri", "satur", "sun"}) {
    if (!in.take_word(weekday) && !in.take_word(weekday.substr(0, 3))) continue;
    in.take_word("day");
    in.take_one(",");
    in.take_one(" ");
    break;
  }
  const DateScanner start = in;
  auto stamp = scan_day(in, order);
  if (!stamp && use == DateUse::time) stamp = scan_period(in = start);
  if (!stamp || in.done()) return stamp;
  in.take_one(",");
  stamp->style.time_mark = in.take_one("T ");
  const bool timed = stamp->style.unit == DateStyle::Unit::day && stamp->style.time_mark != 0 &&
                     scan_time(in, *stamp);
  if (!timed || (use == DateUse::feature && stamp->style.time_parts == 1)) return std::nullopt;
  if (!std::ranges::all_of(text.substr(0, 4), is_digit)) make_plain_iso(*stamp);
  return stamp;
}

std::optional<Stamp> parse_time_of_day(std::string_view text) {
  DateScanner in(text);
  Stamp stamp;
  if (text.find_first_of(":.hmM") == std::string_view::npos ||
      text.find_first_not_of("0123456789") > 2 || !scan_time(in, stamp)) {
    return std::nullopt;
  }
  make_plain_iso(stamp);
  return stamp;
}

std::optional<int> parse_month_name(std::string_view text) {
  DateScanner in(text);
  const auto part = in.take_part();
  in.take_one(".");
  return part && part->digits == 0 && in.done() ? std::optional(part->value) : std::nullopt;
}

double fractional_days(const Moment& moment) {
  const auto time = static_cast<double>(civil::floor_mod(moment.micros, civil::kDay));
  return static_cast<double>(civil::day_of(moment.micros)) + time / civil::kDay;
}

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  const auto stamp = parse_stamp(text, order, DateUse::feature);
  return stamp ? std::optional(fractional_days(stamp->moment)) : std::nullopt;
}

}  // namespace shoal
