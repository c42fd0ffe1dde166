#pragma once

#include <optional>

#include "data/time/calendar.h"
#include "model/export/onnx_vectors.h"

// Dates come as days. They are compared as *times*, which are whole milliseconds, so that a double
// holds them exactly.

namespace shoal::onnx {

constexpr Tick kTicksPerTime = 1000;
constexpr double time_of(Tick tick) {
  const Tick time = tick / kTicksPerTime;
  return static_cast<double>(time);
}
constexpr double kTimesPerDay = time_of(kTicksPerDay);
Tensor times_of(const Tensor& days);

/// The same day and time so many months earlier. A month's last day stands for those that it lacks.
Tensor months_before(const Tensor& times, const Tensor& months);

/// The steps of a calendar that repeats itself.
class StepTable {
 public:
  /// For a series that has a step at `last`. None if the calendar does not repeat within a table of
  /// a fair size, or if rows may lie beside its steps.
  static std::optional<StepTable> of(const Calendar& calendar, Tick last);

  /// The days of so many steps after `day`; NaN if that is no step.
  [[nodiscard]] Tensor days_after(const Tensor& day, Index steps) const;

 private:
  std::vector<double> times_;  ///< Of the steps of one period, and of the next step.
};

}  // namespace shoal::onnx
