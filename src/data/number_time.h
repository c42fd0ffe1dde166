#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/clock.h"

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

 private:
  WideTick millionths_ = 0;
};

std::string write_number_time(Tick tick, Index decimals, char decimal_mark = '.');

}  // namespace shoal
