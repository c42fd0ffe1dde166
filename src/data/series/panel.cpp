#include "data/series/panel.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"

namespace shoal {
namespace {

Calendar common_calendar(const Dataset& data, Tick until) {
  std::vector<std::vector<Tick>> ticks;
  for (Index group = 0; group < data.groups.size(); ++group) {
    std::vector<Tick> own = ticks_of(data, data.groups.rows(group));
    std::erase_if(own, [&](Tick tick) { return tick > until; });
    if (!own.empty()) ticks.push_back(std::move(own));
  }
  const std::vector<std::span<const Tick>> all(ticks.begin(), ticks.end());
  return Calendar::common(all, data.schema().clock->dated());
}

void add_step(Tick tick, Index row, Series& series) {
  series.ticks.push_back(tick);
  series.rows.push_back(row);
}

/// Adds `horizon` steps: those of `rows`, in their places unless gaps are skipped, and then the
/// calendar's.
void lay_out_horizon(const Dataset& data, std::span<const Index> rows, Gaps gaps, Index horizon,
                     Series& series) {
  // Where gaps are skipped, a row far beyond any gap so far is still not the next step.
  const auto between = [](Tick from, Tick to) {
    return static_cast<double>(to) - static_cast<double>(from);
  };
  double widest = 5 * series.calendar.step_ticks();
  for (Index step = 1; step < series.history; ++step)
    widest = std::max(widest, between(series.ticks[step - 1], series.ticks[step]));
  for (Index step = 0; step < horizon; ++step) {
    const Tick last = series.ticks.back();
    const Tick tick = rows.empty() ? 0 : data.times->ticks()[rows.front()];
    if (rows.empty() ||
        (gaps == Gaps::skip
             ? between(last, tick) > 2 * widest && series.calendar.steps_between(last, tick) != 1
             : series.calendar.steps_between(last, tick).value_or(1) > 1)) {
      add_step(series.calendar.next(last), Series::kAbsent, series);
    } else {
      add_step(tick, rows.front(), series);
      rows = rows.subspan(1);
    }
  }
}

}  // namespace

Index Series::steps_until(Tick tick) const {
  return std::upper_bound(ticks.begin(), ticks.begin() + history, tick) - ticks.begin();
}

std::uint64_t Series::fingerprint() const {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& values) {
    if (!values.empty()) hash = hash_values(std::span(values).first(history), hash);
  };
  std::ranges::for_each(targets, add);
  std::ranges::for_each(inputs, add);
  add(weights);
  add(ticks);
  return hash;
}

Panel::Panel(const Dataset& data, std::optional<Gaps> gaps, std::optional<Tick> end,
             Tick calendar_until)
    : data_(data), gaps_(gaps), common_(common_calendar(data, calendar_until)) {
  for (Index row = 0; row < data.frame->rows; ++row) {
    if (data.encoder.has_target(row)) end_ = std::max(end_, data.times->ticks()[row]);
  }
  if (gaps.value_or(Gaps::skip) != Gaps::skip) refuse_vast_gap();
  end_ = end.value_or(end_);
}

bool Panel::shares_clock() const {
  for (Index group = 0; group < size(); ++group) {
    const Tick first = data_.times->ticks()[data_.groups.rows(group).front()];
    if (first != 0 && first != 1) return true;
  }
  return schema().clock->dated();
}

void Panel::refuse_vast_gap() const {
  const auto all = data_.times->ticks();
  std::vector<Tick> ticks(all.begin(), all.end());
  std::erase_if(ticks, [&](Tick tick) { return tick > end_; });
  std::ranges::sort(ticks);
  ticks.erase(std::unique(ticks.begin(), ticks.end()), ticks.end());
  const auto steps = [&](std::size_t from, std::size_t to) {
    return (static_cast<double>(ticks[to]) - static_cast<double>(ticks[from])) /
           common_.step_ticks();
  };
  if (ticks.size() < 2) return;
  std::size_t widest = 1;
  for (std::size_t i = 2; i < ticks.size(); ++i) {
    if (steps(i - 1, i) > steps(widest - 1, widest)) widest = i;
  }
  constexpr double kHarmless = 1000;
  const double gap = steps(widest - 1, widest);
  const double span = steps(0, ticks.size() - 1);
  double next_widest = 1;
  for (std::size_t i = 1; i < ticks.size(); ++i)
    next_widest = std::max(next_widest, i == widest ? 0 : steps(i - 1, i));
  const bool sets_the_end =
      widest + 1 == ticks.size() && ticks.size() > 20 && gap > 30 * next_widest;
  if (!sets_the_end && (gap < kHarmless || gap < 0.75 * span) &&
      span < kHarmless + 100 * static_cast<double>(ticks.size()))
    return;
  const Tick odd = ticks[2 * widest > ticks.size() ? widest : widest - 1];
  fail(
      "{}: no row lies between {} and {}, and --gaps {} would invent {:.0f} steps there; mend the "
      "time, or use --gaps skip",
      data_.locate_time(std::ranges::find(all, odd) - all.begin()),
      data_.times->text(ticks[widest - 1]), data_.times->text(ticks[widest]), kGaps[*gaps_], gap);
}

void Panel::lay_out_history(std::span<const Index> rows, Gaps gaps, Tick until,
                            Series& series) const {
  for (const Index row : rows) {
    const Tick tick = data_.times->ticks()[row];
    if (gaps != Gaps::skip && !series.ticks.empty()) {
      const Index steps = series.calendar.steps_between(series.ticks.back(), tick).value_or(0);
      if (steps < 1) {
        fail(
            "{}: the time {}{} falls between steps ({}), so --gaps {} has no place for it; mend "
            "it, or use --gaps skip",
            data_.locate_time(row), data_.times->text(tick), of_id(schema(), series.id),
            series.calendar.describe(schema().clock->decimals), kGaps[gaps]);
      }
      for (Index i = 1; i < steps; ++i)
        add_step(series.calendar.next(series.ticks.back()), Series::kAbsent, series);
    }
    add_step(tick, row, series);
  }
  while (gaps == Gaps::zero && series.calendar.next(series.ticks.back()) <= until)
    add_step(series.calendar.next(series.ticks.back()), Series::kAbsent, series);
  series.history = series.steps();
}

Series Panel::series(Index group, Tick until, const Dataset* future) const {
  const std::vector<Index> rows = data_.groups.rows(group);
  const std::vector<Tick> ticks = ticks_of(data_, rows);
  const bool zeros = gaps_ == Gaps::zero;
  until = std::min(until, end_);
  Index past = std::ranges::upper_bound(ticks, until) - ticks.begin();
  while (!zeros && past > 0 && !data_.encoder.has_target(rows[past - 1])) --past;
  const auto own = std::span(ticks).first(past);
  Series series{data_.groups.id(group),
                zeros ? common_ : Calendar::of(own, schema().clock->dated()).value_or(common_)};
  if (past == 0) return series;

  const GapSummary spacing(own, series.calendar);
  const Gaps gaps = gaps_.value_or(spacing.usual);
  lay_out_history(std::span(rows).first(past), gaps, until, series);
  series.absent = gaps == Gaps::skip ? spacing.absent : series.history - past;

  const auto planned = future != nullptr ? future->groups.find(series.id) : std::nullopt;
  if (planned) {
    std::vector<Index> ahead = future->groups.rows(*planned);
    std::erase_if(ahead,
                  [&](Index row) { return future->times->ticks()[row] <= series.ticks.back(); });
    lay_out_horizon(*future, ahead, gaps, schema().horizon, series);
  } else {
    lay_out_horizon(data_, std::span(rows).subspan(past), gaps, schema().horizon, series);
  }
  read_values(planned ? future : nullptr, series);
  return series;
}

void Panel::read_values(const Dataset* future, Series& series) const {
  const std::vector<Timing> timings = input_timings(schema());
  const std::vector<double> unknown(series.steps(), std::nan(""));
  series.targets.assign(schema().targets.size(), unknown);
  series.inputs.assign(timings.size(), unknown);
  if (schema().weight) series.weights.assign(series.steps(), 1);
  std::vector<double> values(timings.size());
  for (Index step = 0; step < series.steps(); ++step) {
    const Index row = series.rows[step];
    if (row == Series::kAbsent) {
      if (gaps_ != Gaps::zero || series.ticks[step] > end_) continue;
      for (std::vector<double>& target : series.targets) target[step] = 0;
      if (step > 0 && schema().weight) series.weights[step] = series.weights[step - 1];
    } else if (future != nullptr && step >= series.history) {
      future->encoder.read_inputs(row, values);
      auto next = values.begin();
      for (std::size_t i = 0; i < timings.size(); ++i) {
        if (timings[i] == Timing::known) series.inputs[i][step] = *next++;
      }
      series.rows[step] = Series::kAbsent;
    } else {
      for (Index t = 0; t < std::ssize(series.targets); ++t)
        series.targets[t][step] = data_.encoder.target(t, row);
      data_.encoder.read_inputs(row, values);
      for (std::size_t i = 0; i < timings.size(); ++i) series.inputs[i][step] = values[i];
      if (schema().weight && data_.encoder.has_target(row))
        series.weights[step] = data_.encoder.weight(row);
    }
  }
}

std::optional<std::pair<Index, const Feature*>> first_unknown(const Schema& schema,
                                                              const Series& series) {
  for (Index step = series.history; step < series.steps(); ++step) {
    Index input = 0;
    for (const Feature& feature : schema.features) {
      if (feature.timing == Timing::known && std::isnan(series.inputs[input][step]))
        return std::pair(step, &feature);
      input += feature.inputs();
    }
  }
  return std::nullopt;
}

}  // namespace shoal
