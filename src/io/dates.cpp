#include "io/dates.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace shoal {
namespace {

constexpr char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// A number in a date, or a month's name (with no digits).
struct Part {
  int value = 0;
  int digits = 0;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  [[nodiscard]] bool done() const { return text_.empty(); }

  /// Takes one of the characters, if it is next, and returns it, or else 0.
  char take_one(std::string_view choices) {
    if (done() || choices.find(text_.front()) == std::string_view::npos) return 0;
    const char taken = text_.front();
    text_.remove_prefix(1);
    return taken;
  }

  bool take_word(std::string_view word) {
    if (!std::ranges::equal(text_.substr(0, word.size()), word, {}, lower)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  std::optional<Part> take_number() {
    Part part;
    for (; !done() && is_digit(text_.front()) && part.digits < 9; ++part.digits) {
      part.value = part.value * 10 + (text_.front() - '0');
      text_.remove_prefix(1);
    }
    return part.digits > 0 ? std::optional(part) : std::nullopt;
  }

  std::optional<Part> take_part() {
    constexpr std::array<std::string_view, 12> kMonths{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    if (const auto number = take_number()) return number;
    for (int month = 0; month < 12; ++month) {
      if (take_word(kMonths[month]) || (month == 8 && take_word("sept")) ||
          take_word(kMonths[month].substr(0, 3))) {
        return Part{month + 1, 0};
      }
    }
    return std::nullopt;
  }

 private:
  std::string_view text_;
};

std::optional<double> days_of(Part year, Part month, Part day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
      day.digits > 2) {
    return std::nullopt;
  }
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const std::chrono::year_month_day date{
      std::chrono::year(year.value), std::chrono::month(month.value), std::chrono::day(day.value)};
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<double> scan_day(Scanner& in, DateOrder order) {
  constexpr std::string_view kMarks = "-/., ";
  constexpr Part kFirst{1, 1};
  const auto a = in.take_part();
  const char mark = in.take_one(kMarks);
  in.take_one(" ");
  const auto b = in.take_part();
  if (!a || !b) return std::nullopt;
  if (in.done()) {  // A month. Codes such as 1234-5 and numbers such as 2020.01 are not.
    if ((a->digits == 0 || mark == '/') && b->digits == 4) return days_of(*b, *a, kFirst);
    const bool month = a->digits == 4 && a->value >= 1800 && a->value < 2200 && b->digits != 1;
    return month && mark != '.' && mark != ',' ? days_of(*a, *b, kFirst) : std::nullopt;
  }
  const char second_mark = in.take_one(kMarks);
  in.take_one(" ");
  const auto c = in.take_number();
  if (!c) return std::nullopt;
  if (a->digits == 0) return days_of(*c, *a, *b);
  if (a->digits == 4) return days_of(*a, *b, *c);
  if (b->digits == 0) return days_of(*c, *b, *a);
  if (mark != second_mark || mark == ',' || mark == ' ') return std::nullopt;
  if (order == DateOrder::ymd) return days_of(*a, *b, *c);
  return order == DateOrder::dmy ? days_of(*c, *b, *a) : days_of(*c, *a, *b);
}

bool scan_zone(Scanner& in) {
  in.take_one(" ");
  if (!in.take_word("z") && !in.take_word("utc")) in.take_word("gmt");
  if (in.take_one("+-") == 0) return true;
  return in.take_number() && (in.take_one(":") == 0 || in.take_number());
}

std::optional<double> scan_seconds(Scanner& in) {
  in.take_one(",");
  if (in.take_one("T ") == 0) return std::nullopt;
  auto hour = in.take_number();
  if (!hour || in.take_one(":") == 0) return std::nullopt;
  const auto minute = in.take_number();
  const auto second = in.take_one(":") != 0 ? in.take_number() : Part{};
  const auto fraction = in.take_one(".,") != 0 ? in.take_number() : Part{};
  if (!minute || !second || !fraction) return std::nullopt;
  in.take_one(" ");
  if (const bool afternoon = in.take_word("pm"); afternoon || in.take_word("am")) {
    if (hour->value > 12) return std::nullopt;
    hour->value = hour->value % 12 + (afternoon ? 12 : 0);
  }
  if (hour->value > 24 || minute->value > 59 || second->value > 60 || !scan_zone(in))
    return std::nullopt;
  double part = fraction->value;
  for (int i = 0; i < fraction->digits; ++i) part /= 10;
  return (hour->value * 60 + minute->value) * 60 + second->value + part;
}

}  // namespace

DateOrder parse_date_order(std::string_view format) {
  std::string order;
  for (const char c : format) {
    const char part = lower(c) == 'b' ? 'm' : lower(c);
    const bool wanted = part == 'd' || part == 'm' || part == 'y';
    if (wanted && order.find(part) == std::string::npos) order += part;
  }
  return kDateOrders.parse(std::ranges::count(kDateOrders.spellings, order) > 0 ? order : format);
}

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  Scanner in(text);
  for (const std::string_view weekday : {"mon", "tues", "wednes", "thurs", "fri", "satur", "sun"}) {
    if (!in.take_word(weekday) && !in.take_word(weekday.substr(0, 3))) continue;
    in.take_word("day");
    in.take_one(",");
    in.take_one(" ");
    break;
  }
  const auto day = scan_day(in, order);
  if (!day || in.done()) return day;
  const auto seconds = scan_seconds(in);
  if (!seconds || !in.done()) return std::nullopt;
  return *day + *seconds / 86400;
}

}  // namespace shoal
