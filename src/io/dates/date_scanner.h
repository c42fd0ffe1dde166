#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "io/dates/civil.h"

namespace shoal {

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

}  // namespace shoal
