#include "io/cell.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "io/frame.h"

namespace shoal {
namespace {

using Choices = std::initializer_list<std::string_view>;

bool drop_prefix(std::string_view& text, Choices choices) {
  return std::ranges::any_of(choices, [&](std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
  });
}

bool drop_suffix(std::string_view& text, Choices choices) {
  return std::ranges::any_of(choices, [&](std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text = trim(text.substr(0, text.size() - suffix.size()));
    return true;
  });
}

/// Moves the digits at the front of `text` to `out`, and returns how many there were.
std::size_t move_digits(std::string_view& text, std::string& out) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

/// Moves a whole part with its thousands groups, and says whether they were well formed.
bool move_whole_part(std::string_view& text, char decimal, std::string& out) {
  const bool leading_zero = text.starts_with('0');
  std::size_t digits = move_digits(text, out);
  if (digits == 0 || digits > 3 || leading_zero) return true;
  bool grouped = false;
  while (drop_prefix(text, {decimal == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"})) {
    // India writes 12,34,567.
    if (grouped && digits != 3 && (digits != 2 || decimal != '.')) return false;
    digits = move_digits(text, out);
    grouped = true;
  }
  return !grouped || digits == 3;
}

/// With ASCII in place of the full-width digits and signs (U+FF01 to U+FF3F) of East Asian input.
std::string with_narrow_forms(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const bool wide = text.size() >= 3 && text.starts_with("\xEF\xBC") && (text[2] & 0xC0) == 0x80;
    narrow += wide ? static_cast<char>(' ' + (text[2] & 0x3F)) : text.front();
    text.remove_prefix(wide ? 3 : 1);
  }
  return narrow;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (decimal == '.') {
    if (const auto plain = parse_double(text)) return plain;
  }
  std::string converted;
  if (!is_ascii(text)) text = trim(converted = with_narrow_forms(text));

  if (text.starts_with('(') && text.ends_with(')') && text.find('(', 1) == std::string_view::npos) {
    const auto owed = parse_number(trim(text.substr(1, text.size() - 2)), decimal);
    return owed && *owed >= 0 ? std::optional(-*owed) : std::nullopt;
  }
  const Choices currencies{"$", "\u20AC", "\u00A3", "\u00A5"};
  const Choices minus{"-", "\u2212"};
  const bool percent = drop_suffix(text, {"%"});
  bool negative = drop_prefix(text, minus);
  if (!negative) drop_prefix(text, {"+"});
  if (!percent && !drop_suffix(text, currencies) && drop_prefix(text, currencies)) {
    text = trim(text);
    negative = negative || drop_prefix(text, minus);
  }

  std::string plain = negative ? "-" : "";
  if (!move_whole_part(text, decimal, plain)) return std::nullopt;
  if (text.starts_with(decimal)) {
    text.remove_prefix(1);
    move_digits(text, plain += '.');
  }
  if (!text.empty() && text.front() != 'e' && text.front() != 'E') return std::nullopt;
  const auto value = parse_double(plain += text);
  return value && percent ? *value / 100 : value;
}

bool is_number(std::string_view text) {
  return parse_number(text, '.') || parse_number(text, ',');
}

std::optional<int> parse_truth(std::string_view text) {
  const auto* found = std::ranges::find(kTruths, text);
  return found != kTruths.end() ? std::optional<int>((found - kTruths.begin()) % 2) : std::nullopt;
}

std::string format_number(double value) {
  const auto with_digits = [&](int digits) {
    std::array<char, 32> text{};
    return std::string(
        text.data(),
        std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr);
  };
  // A large number may be a small spread on an offset, so it gets all the digits that it has.
  std::string text = with_digits(10);
  if (std::abs(value) < 1e4 ||
      Packed(parse_double(text).value_or(0)).value() == Packed(value).value())
    return text;
  return with_digits(13);
}

MissingMarks::MissingMarks()
    : marks_{"NA", "?", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N", "NaT"},
      number_marks_{"None", "none", "na", "NAN", "-nan", "-", "."} {}

MissingMarks::MissingMarks(std::vector<std::string> marks) : marks_(std::move(marks)) {
  for (const std::string& mark : marks_) {
    const auto value = parse_double(mark);
    if (!value) continue;
    sentinels_.push_back(*value);
    if (std::abs(*value) >= 0x1.ffffffp127) continue;  // It would round to infinity.
    // 99999999 rounds to 100000000, which could well be real.
    const double rounded = static_cast<float>(*value);
    if (rounded != *value &&
        (rounded != std::floor(rounded) || std::abs(rounded) >= Packed::kExactBelow))
      sentinels_.push_back(rounded);
  }
}

bool MissingMarks::in_text(std::string_view cell) const {
  return cell.empty() || std::ranges::find(marks_, cell) != marks_.end();
}

bool MissingMarks::among_numbers(std::string_view cell) const {
  return in_text(cell) || std::ranges::find(number_marks_, cell) != number_marks_.end();
}

std::string label_of(double value) {
  if (std::isnan(value)) return "";
  return value == std::floor(value) ? fmt::format("{:.0f}", value + 0.0) : format_number(value);
}

}  // namespace shoal
