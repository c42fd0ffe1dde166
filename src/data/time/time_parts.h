#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table/columns.h"
#include "data/time/clock.h"
#include "io/dates/dates.h"

namespace shoal {

/// A time that is spread over several columns: year, month, day and so on, or a date and its time.
class TimeParts {
 public:
  enum class Part {
    year,
    quarter,
    month,
    week,
    day,
    hour,
    minute,
    second,
    date,
    time,
    hour_and_minute
  };

  /// Finds each column's part by its cells, its name or its position. Throws if they make no time.
  TimeParts(std::span<const Column* const> columns, const Frame& frame);

  /// A moment for each row of the same columns. Sets `order` if the dates needed one.
  std::vector<Moment> read(std::span<const Column* const> columns, const Columns& table,
                           std::optional<DateOrder>& order);

  /// For a time in one piece, after the look of a row that was read.
  [[nodiscard]] DateStyle style_of(std::span<const Column* const> columns, Index row) const;

  /// What column `index` holds at `micros`. `style` is that of style_of(), widened to fit.
  [[nodiscard]] std::string write(Index index, Tick micros, const DateStyle& style) const;

 private:
  struct Field {
    Part part = Part::year;
    int width = 1;          ///< More if numbers have leading zeros.
    bool lettered = false;  ///< Jan or Q1.
    bool spelled = false;   ///< January.
    bool compact = false;   ///< 20200131.
  };

  [[nodiscard]] bool has(Part part) const;
  /// The value of each of the column's texts, in the place of microseconds.
  std::vector<std::optional<Moment>> read_field(Field& field, const Column& column,
                                                const Columns& table);

  std::vector<Field> fields_;
  bool ends_day_at_24_ = false;
};

}  // namespace shoal
