#pragma once

#include "data/series/timeline.h"

namespace shoal {

/// Places one series' rows on the steps of its calendar. It sets no values.
class Layout {
 public:
  /// `series` must outlive it. With `refuses_strays`, a row between steps is an error. Otherwise it
  /// is left out, unless gaps are skipped.
  Layout(const Dataset& data, const Timeline& timeline, const Spacing& spacing, bool refuses_strays,
         Series& series);

  /// In place of a history.
  void start_at(Tick tick) { last_ = tick; }
  /// The rows of which `spacing` was made, and their times.
  void add_history(std::span<const Index> rows, std::span<const Tick> ticks);
  /// Adds the steps up to the file's origin. `rows` lie there, and have no targets.
  void add_until_origin(std::span<const Index> rows);
  /// Adds the steps to forecast: those of `rows`, which are of `source`, and then the calendar's.
  void add_horizon(const Dataset& source, std::span<const Index> rows);
  /// Adds so many steps that nobody asked for.
  void add_padding(Index steps);

 private:
  [[nodiscard]] bool skips() const { return spacing_.gaps == Gaps::skip; }
  [[nodiscard]] bool is_closed(Tick tick) const {
    return spacing_.is_shared && timeline_.is_closed(tick);
  }
  void add(Tick tick, Index row);
  /// Goes on to the calendar's next step, which has no row.
  void pass_step();
  /// Passes so many steps, and leaves out whole cycles of them if they are too many to hold.
  void pass_steps(Index count);

  const Dataset& data_;
  const Timeline& timeline_;
  const Spacing& spacing_;
  bool refuses_strays_;
  Series& series_;
  Index cycle_;        ///< In steps: the longest season that the calendar suggests.
  Index most_absent_;  ///< That are worth holding.
  Tick last_ = 0;      ///< The time that it has reached.
  Index closed_ = 0;   ///< The steps at the end that are.
  Index passed_ = 0;   ///< Open steps with no row.
};

}  // namespace shoal
