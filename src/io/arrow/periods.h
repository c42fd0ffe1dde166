#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/index.h"

namespace shoal {

/// The frequency of a column of pandas' periods, each of which is stored as a count from 1970.
class PeriodFrequency {
 public:
  /// From a name such as M, Q-MAR or 15min. None if pandas has no such periods.
  static std::optional<PeriodFrequency> of(std::string_view name);

  /// When the period starts, as spell_moment() writes it. Empty for NaT.
  [[nodiscard]] std::string spell_start(Index ordinal) const;

 private:
  enum class Unit { month, day, weekday, tick };

  PeriodFrequency(Unit unit, Index length, Index shift = 0, Index in_a_second = 1)
      : unit_(unit), length_(length), shift_(shift), in_a_second_(in_a_second) {}

  Unit unit_;
  Index length_;  ///< In units,
  Index shift_;   ///< as is the start of period 0.
  Index in_a_second_;
};

}  // namespace shoal
