#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/time/clock.h"

namespace shoal {

/// A time that is a plain number, exact but for rounding to six decimals.
class NumberTime {
 public:
  /// Takes a sign, a decimal point or comma, and an exponent.
  static std::optional<NumberTime> parse(std::string_view text);

  /// Not counting zeros at the end.
  [[nodiscard]] Index decimals() const;
  /// In units of the last of `decimals`, which are no fewer than its own. None if too large.
  [[nodiscard]] std::optional<Tick> tick(Index decimals) const;
  /// As YYYYWW.
  [[nodiscard]] std::optional<Week> week() const;

 private:
  WideTick millionths_ = 0;
};

std::string write_number_time(Tick tick, Index decimals, char decimal_mark = '.');

/// How a number stands for a date: 2020013113, 202005 (a week), 1580475600, 2020.083 or 43861.
struct NumberDate {
  Clock::Kind kind = Clock::Kind::unix_seconds;  ///< Neither `number` nor `date`.
  Index decimals = 0;
  char decimal_mark = '.';
  WeekRule weeks = WeekRule::iso;
  bool ends_day_at_24 = false;  ///< Of YYYYMMDDHH.

  /// The kind that all of `numbers` fit, else Kind::number.
  static Clock::Kind kind_of(std::span<const NumberTime> numbers);

  /// Microseconds from 1970, or none if `number` is no date of this kind.
  [[nodiscard]] std::optional<Tick> read(NumberTime number) const;
  /// Drops what is finer than the last digit. None for a time that starts no week or month, where
  /// the kind counts those.
  [[nodiscard]] std::optional<std::string> write(Tick micros) const;
  [[nodiscard]] bool is_unix() const {
    return kind == Clock::Kind::unix_seconds || kind == Clock::Kind::unix_milliseconds;
  }
};

}  // namespace shoal
