#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/series/series.h"
#include "data/table/dataset.h"

namespace shoal {

/// How the rows of one series lie in time.
struct Spacing {
  Spacing(std::span<const Tick> ticks, Calendar calendar);

  [[nodiscard]] bool is_complete() const { return strays + absent == 0; }
  [[nodiscard]] bool has_few_strays() const { return 20 * strays <= std::ssize(steps); }
  /// Whether at most a fifth of the steps are absent, and no row lies between steps.
  [[nodiscard]] bool is_regular() const { return strays == 0 && 4 * absent <= std::ssize(steps); }

  Calendar calendar;
  /// For each row, how many steps it lies after the last that had a row. 0 if it lies on no step.
  std::vector<Index> steps;
  Index strays = 0;  ///< The rows that do so.
  Index absent = 0;  ///< The steps with no row, closed or not.
  Gaps gaps = Gaps::missing;
  bool is_shared = false;  ///< Whether the calendar is the file's.
};

/// The time of a whole file: its calendar, the steps that are closed, and the origin of forecasts.
class Timeline {
 public:
  /// Rows after `cutoff` do not affect the calendar, and the origin is there. `future` has further
  /// rows, after the last target. The model's calendar is used if the rows keep to it as well as to
  /// any other. For a part of a table, it is the timeline of the whole.
  Timeline(const Dataset& part, std::optional<Gaps> gaps, std::optional<Tick> cutoff = {},
           const Dataset* future = nullptr);

  [[nodiscard]] const FileCalendar& calendar() const { return calendar_; }
  /// Whether all series are forecast from the file's end. Those that count steps keep their own.
  [[nodiscard]] bool has_one_origin() const { return has_one_origin_; }
  /// The last step before that forecast.
  [[nodiscard]] Tick origin() const { return origin_; }
  /// No step of `spacing` before this lies after the origin.
  [[nodiscard]] Tick first_ahead(const Spacing& spacing) const {
    return spacing.is_shared ? first_ahead_ : origin_ + 1;
  }
  /// The last time with a target, or the cutoff if that is later.
  [[nodiscard]] Tick end() const { return end_; }
  /// The distinct times of the rows up to the origin, in order.
  [[nodiscard]] std::span<const Tick> ticks() const { return ticks_; }

  /// Whether no series has a row at this step of the calendar, or is expected to have one.
  [[nodiscard]] bool is_closed(Tick step) const;
  /// Among so many steps after `tick`.
  [[nodiscard]] Index count_closed(Tick tick, Index steps) const;

  /// A series takes the file's calendar if nearly all of its rows lie on it. Otherwise it takes one
  /// of its own, or its rows are uneven and are taken in their order.
  [[nodiscard]] Spacing spacing(std::span<const Tick> ticks) const;

 private:
  /// Steps with no row in any series: from `first` to before the row at `resume`.
  struct Closure {
    Tick first;
    Tick resume;
  };

  void find_calendar(Tick until, std::optional<Index> sampled_rows);
  /// Whether it is one of the weekdays or hours that close for part of the time, and is closed.
  [[nodiscard]] bool is_closed_for_now(Tick step) const;
  [[nodiscard]] bool has_holes(std::span<const Tick> ticks) const;
  void find_usual_hours();
  void find_closures(std::span<const Tick> all);
  void find_origin(Tick until);

  const Dataset& data_;
  std::optional<Gaps> gaps_;
  bool dated_;
  bool has_one_origin_ = false;
  Tick end_ = std::numeric_limits<Tick>::min();
  Tick origin_ = 0;
  Tick first_ahead_ = 0;
  std::vector<Tick> ticks_;
  FileCalendar calendar_;
  /// The steps that are open nearly always, or of late, if they are fewer than the calendar's.
  std::optional<Calendar> usual_hours_;
  std::vector<Closure> closures_;
};

/// The times of these rows.
std::vector<Tick> ticks_of(const Dataset& data, std::span<const Index> rows);

/// From one time to another, which may be more than a Tick holds.
inline double ticks_between(Tick from, Tick to) {
  return static_cast<double>(WideTick{to} - from);
}

/// A row that lies further ahead of these rising times is not their next step.
double reach_after(std::span<const Tick> ticks, const Calendar& calendar);

/// " of 'id'", or nothing in a table without ids.
std::string of_id(const Schema& schema, std::string_view id);

}  // namespace shoal
