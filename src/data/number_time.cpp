#include "data/number_time.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "base/text.h"

namespace shoal {
namespace {

constexpr Index kMostTimeDecimals = 6;

std::string_view take_digit_run(std::string_view& text) {
  const auto run = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

bool take_any_of(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

std::optional<NumberTime> NumberTime::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  take_any_of(text, "+-");
  const std::string_view whole = take_digit_run(text);
  const std::string_view fraction = take_any_of(text, ".,") ? take_digit_run(text) : "";
  std::int16_t exponent = 0;
  if (take_any_of(text, "eE")) {
    take_any_of(text, "+");
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  if (!text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  const auto digit = [&](Index i) {
    if (i < 0 || i >= std::ssize(whole) + std::ssize(fraction)) return 0;
    return (i < std::ssize(whole) ? whole[i] : fraction[i - std::ssize(whole)]) - '0';
  };
  constexpr WideTick kBeyondTicks = WideTick{1} << 100;
  const Index kept = std::ssize(whole) + exponent + kMostTimeDecimals;
  WideTick size = 0;
  for (Index i = 0; i < kept && size < kBeyondTicks; ++i) size = size * 10 + digit(i);
  if (digit(kept) >= 5) ++size;
  NumberTime time;
  time.millionths_ = negative ? -size : size;
  return time;
}

Index NumberTime::decimals() const {
  Index count = kMostTimeDecimals;
  for (auto rest = static_cast<Index>(millionths_ % 1'000'000); count > 0 && rest % 10 == 0;
       rest /= 10) {
    --count;
  }
  return count;
}

std::optional<Tick> NumberTime::tick(Index decimals) const {
  Index unit = 1;
  for (Index i = decimals; i < kMostTimeDecimals; ++i) unit *= 10;
  return narrow_tick(millionths_ / unit);
}

std::string write_number_time(Tick tick, Index decimals, char decimal_mark) {
  std::string text = fmt::format("{:0{}}", tick, decimals + (tick < 0 ? 2 : 1));
  if (decimals > 0) text.insert(text.end() - decimals, decimal_mark);
  return text;
}

}  // namespace shoal
