#include "model/export/onnx_dates.h"

#include "io/dates/civil.h"

namespace shoal::onnx {
namespace {

/// The Gregorian calendar repeats itself after so many months and days.
constexpr Index kEraMonths = 400 * 12;
constexpr Index kEraDays = civil::first_day(kEraMonths) - civil::first_day(0);

/// civil::first_day(), by years that begin in March.
Tensor first_days(const Tensor& months) {
  const Tensor years = floor((months - 2) / 12);
  return 365 * years + floor(years / 4) - floor(years / 100) + floor(years / 400) +
         floor((153 * mod(months - 2, 12) + 2) / 5) + civil::first_day(2);
}

}  // namespace

Tensor times_of(const Tensor& days) {
  return floor(days * kTimesPerDay + 0.5);
}

Tensor months_before(const Tensor& times, const Tensor& months) {
  const Tensor days = floor(times / kTimesPerDay);
  const Tensor nearest = floor((days - civil::first_day(0)) * kEraMonths / kEraDays + 0.5);
  const Tensor own = where(less(days, first_days(nearest)), nearest - 1, nearest);
  const Tensor into = where(equal(days + 1, first_days(own + 1)), 31, days - first_days(own));
  const Tensor then = at_most(first_days(own - months) + into, first_days(own - months + 1) - 1);
  return times + (then - days) * kTimesPerDay;
}

std::optional<StepTable> StepTable::of(const Calendar& calendar, Tick last) {
  constexpr Index kMostInTable = 15'000;
  const Tick first = calendar.next(last);
  if (calendar.steps_between(last, first + 1)) return std::nullopt;
  const Tick step = calendar.next(first) - first;
  const Tick period = calendar.closes()                                    ? civil::kWeek
                      : static_cast<double>(step) == calendar.step_ticks() ? step
                                                                           : kEraDays * civil::kDay;
  // Equal steps go on from any time. Other calendars must have a step at `last`.
  const Tick start = period == step ? first : last;
  StepTable table;
  for (Tick tick = start; tick <= start + period; tick = calendar.next(tick)) {
    if (tick % kTicksPerTime != 0 || std::ssize(table.times_) > kMostInTable) break;
    table.times_.push_back(time_of(tick));
    if (tick == start + period) return table;
  }
  return std::nullopt;
}

Tensor StepTable::days_after(const Tensor& day, Index steps) const {
  const Tensor time = times_of(day);
  const Tensor numbers = range(day, steps) + 1;
  const double period = times_.back() - times_.front();
  const auto size = static_cast<double>(times_.size() - 1);
  if (size == 1) return (time + numbers * period) / kTimesPerDay;
  const Tensor table = vector_of(day, times_);
  const Tensor within = times_.front() + mod(time - times_.front(), period);
  const Tensor places = count(less(table, within), 0) + numbers;
  const Tensor later = at(table, mod(places, size)) + floor(places / size) * period;
  return where(any(equal(table, within), 0), (time - within + later) / kTimesPerDay, kNoValue);
}

}  // namespace shoal::onnx
