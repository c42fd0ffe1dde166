#include "api/backtest/folds.h"

#include <algorithm>

#include "base/append.h"
#include "data/time/usual_step.h"

namespace shoal {
namespace {

/// The steps of the series that ends last, and before its start those of others. All times merged
/// would be too many where series are out of phase.
std::vector<Tick> common_line(std::vector<std::vector<Tick>> lines) {
  std::erase_if(lines, [](const auto& line) { return line.empty(); });
  std::ranges::stable_sort(lines, std::greater(),
                           [](const auto& line) { return std::pair(line.back(), line.size()); });
  std::vector<Tick> common;
  for (const std::vector<Tick>& line : lines) {
    const Tick before = common.empty() ? kEndOfTime : common.back();
    std::copy_if(line.rbegin(), line.rend(), std::back_inserter(common),
                 [&](Tick tick) { return tick < before; });
  }
  std::ranges::reverse(common);
  return common;
}

/// Labels have no calendar, so each time that has one is a step.
std::vector<Tick> merged_line(std::span<const std::vector<Tick>> lines) {
  std::vector<Tick> all;
  for (const std::vector<Tick>& line : lines) append(all, line);
  sort_distinct(all);
  return all;
}

std::vector<Tick> line_of(const Panel& panel, Index group) {
  const Dataset& data = panel.data();
  if (!panel.schema().forecasts()) {
    std::vector<Index> rows = data.groups.rows(group);
    std::erase_if(rows, [&](Index row) { return !data.encoder.has_target(row); });
    return ticks_of(data, rows);
  }
  const Series series = panel.series(group, 0);
  std::vector<Tick> line;
  for (Index step = 0; step < series.history; ++step) {
    if (!series.is_closed(step)) line.push_back(series.ticks[step]);
  }
  return line;
}

}  // namespace

Folds::Folds(const Panel& panel, const Settings& settings, ThreadPool& pool)
    : shared_(settings.start || panel.timeline().has_one_origin() ||
              ((settings.pooling() != Pooling::none || !panel.schema().forecasts()) &&
               panel.shares_clock())),
      lines_(panel.size()) {
  pool.for_each(panel.size(), [&](Index group) { lines_[group] = line_of(panel, group); });
  if (shared_)
    lines_ = {panel.schema().forecasts() ? common_line(std::move(lines_)) : merged_line(lines_)};
  Index longest = 0;
  for (const std::vector<Tick>& line : lines_) longest = std::max<Index>(longest, std::ssize(line));
  choose_steps(panel.schema(), settings, longest);
  if (settings.start) {
    count_from_start(panel.data(), settings);
  } else {
    count_from_end(panel.data(), settings, longest);
  }
}

void Folds::choose_steps(const Schema& schema, const Settings& settings, Index longest) {
  // A label or a next class is one row, and three of those would tell nothing.
  const Index block =
      std::max<Index>(1, longest / std::max<Index>(10, 2 * settings.folds.value_or(0)));
  refit_ = settings.refit;
  if (schema.tells_next_class() && !refit_ && !settings.fold_step && !settings.folds)
    refit_ = block;
  step_ = settings.fold_step.value_or(schema.horizon > 0 ? schema.horizon : refit_.value_or(block));
  reach_ = schema.horizon > 0 ? schema.horizon : step_;
}

void Folds::count_from_start(const Dataset& data, const Settings& settings) {
  const Times& times = *data.times;
  const std::vector<Tick>& line = lines_.front();
  start_ = times.parse(*settings.start, "--start");
  steps_before_start_ = std::ranges::lower_bound(line, *start_) - line.begin();
  const Index left = std::ssize(line) - steps_before_start_;
  if (steps_before_start_ == 0 || left == 0)
    fail("--start {} must lie after the first time in {} ({}), and no later than its last ({})",
         printable(*settings.start), data.frame->source, times.text(line.front()),
         times.text(line.back()));
  const Index room = ceil_div(left, step_);
  count_ = settings.folds.value_or(
      data.schema().horizon == 0 ? room : 1 + std::max<Index>(0, left - reach_) / step_);
  if (count_ > room)
    fail("{} has room for {} after --start; use fewer --folds, or a smaller --step",
         data.frame->source, count_of(room, "fold"));
}

void Folds::count_from_end(const Dataset& data, const Settings& settings, Index longest) {
  constexpr Index kUsualTrainings = 3;
  // By default the first fold keeps at least half of the longest series.
  count_ = settings.folds.value_or(
      std::clamp<Index>(1 + (longest / 2 - reach_) / step_, 1, kUsualTrainings * per_training()));
  if (count_ <= (longest > reach_ ? ceil_div(longest - reach_, step_) : 0)) return;
  const bool labels = data.schema().horizon == 0;
  fail(
      "the longest series in {} has {}, too few for {} with a {} of {}; use fewer --folds, or a "
      "smaller --step or {}",
      data.frame->source, count_of(longest, "step"), count_of(count_, "fold"),
      labels ? "step" : "horizon", reach_, labels ? "--refit" : "--horizon");
}

Tick Folds::time_of(Index fold, Index group, Index ahead) const {
  const std::vector<Tick>& line = lines_[shared_ ? 0 : group];
  const Index history = start_ ? steps_before_start_ + fold * step_
                               : std::ssize(line) - reach_ - (count_ - 1 - fold) * step_;
  const Index steps = std::min<Index>(history + ahead, std::ssize(line));
  return steps > 0 ? line[steps - 1] : kNever;
}

std::optional<Tick> Folds::trained_until(Index training, Index group) const {
  const Tick last = last_step(first_of(training), group);
  return refits() && last != kNever ? std::optional(last) : std::nullopt;
}

}  // namespace shoal
