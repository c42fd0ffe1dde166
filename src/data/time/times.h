#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/table/columns.h"
#include "data/time/clock.h"
#include "data/time/number_time.h"
#include "data/time/time_parts.h"
#include "io/dates/date_style.h"

namespace shoal {

/// The time of each row of a table, from one column or from several.
class Times {
 public:
  /// Finds the clock from the cells. Throws for a cell that is empty or no time.
  Times(Columns& table, std::span<const std::string> names, std::optional<DateOrder> date_order);
  /// Reads another file as `clock` says. `date_order`, if given, replaces the clock's.
  Times(Columns& table, const Clock& clock, std::optional<DateOrder> date_order);

  [[nodiscard]] const Clock& clock() const { return clock_; }
  /// One for each row.
  [[nodiscard]] std::span<const Tick> ticks() const { return ticks_; }
  /// On the clock of the file's latest cell.
  [[nodiscard]] Tick written(Tick tick) const { return tick + shift_; }

  /// In one piece, for messages and the cutoff column.
  [[nodiscard]] std::string text(Tick tick) const;
  /// Text columns like those that were read, with a row for each of `ticks`.
  [[nodiscard]] std::vector<Column> write(std::span<const Tick> ticks) const;
  /// The time that a user gave to `option`. Throws a UsageError if it is none on this clock.
  [[nodiscard]] Tick parse(std::string_view text, std::string_view option) const;

 private:
  /// `finds` says whether the cells decide the clock.
  void read(Columns& table, bool finds);
  void read_numbers(const Column& column, const Columns& table, bool finds);
  void read_numbered_dates(const Column& column, const Columns& table, bool finds);
  void read_dated(std::span<const Column* const> columns, const Columns& table, bool finds);
  /// Sets the clock's rule for weeks, unless it is given and has them all.
  void number_weeks(std::vector<Week> weeks, const Columns& table, bool finds);

  Clock clock_;
  std::vector<Tick> ticks_;
  char decimal_ = '.';
  DateStyle style_;
  Tick shift_ = 0;                      ///< The latest offset, where zones are applied.
  std::optional<TimeParts> parts_;      ///< With several columns.
  std::optional<NumberDate> numbered_;  ///< Where dates are written as numbers.
};

}  // namespace shoal
