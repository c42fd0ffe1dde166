#include "data/series/target_history.h"

#include <algorithm>
#include <cmath>

#include "data/series/events.h"
#include "data/series/wild_values.h"

namespace shoal {
namespace {

/// On an event's own day, any value is taken as meant from 0 up to far beyond the others.
std::vector<Index> wild_apart_from_events(std::span<const double> values, const Series& series,
                                          const Schema* schema) {
  std::vector<Index> wild = wild_steps(values);
  if (wild.empty() || schema == nullptr || !schema->events) return wild;
  double highest = 0;
  for (Index step = 0; step < std::ssize(values); ++step) {
    if (values[step] > highest && !std::ranges::binary_search(wild, step)) highest = values[step];
  }
  for (const auto& [step, term] : event_steps(*schema, series)) {
    if (term.offset == 0 && step < std::ssize(values) && values[step] >= 0 &&
        values[step] < WildLimits::kFar * highest)
      std::erase(wild, step);
  }
  return wild;
}

}  // namespace

TargetHistory::TargetHistory(const Series& series, Index target, Index season, bool drops_wild,
                             bool shows_season, const Schema* schema)
    : series_(series), target_(target), season_(season), shown_season_(shows_season ? season : 1) {
  const std::span<const double> given = series.targets[target];
  if (drops_wild) wild_ = wild_apart_from_events(given.first(series.history), series, schema);
  if (!wild_.empty()) tame_ = series.targets[target];
  for (const Index step : wild_) tame_[step] = NAN;
  // Later values are there only to be scored against.
  const auto later = std::span(truths()).subspan(series.history);
  if (drops_wild && std::ranges::any_of(later, [](double value) { return !std::isnan(value); })) {
    tame_ = std::vector(truths());
    for (const Index step : wild_apart_from_events(given, series, schema)) {
      if (step >= series.history) tame_[step] = NAN;
    }
  }
  read();
}

TargetHistory TargetHistory::with_shown_season() const {
  TargetHistory other = *this;
  other.season_ = shown_season_;
  return other;
}

void TargetHistory::set_truths(std::vector<double> truths) {
  tame_ = std::move(truths);
  read();
}

void TargetHistory::read() {
  const auto known = std::span(truths()).first(series_.history);
  const Index end = std::ssize(known);
  const auto first_step = [&](Index from, const auto& holds) {
    while (from < end && !holds(from)) ++from;
    return std::min(from, end);
  };
  start_ = first_step(0, [&](Index step) { return !std::isnan(known[step]); });
  filled_.assign(known.begin(), known.end());
  for (Index step = start_ + 1; step < end; ++step) {
    if (std::isnan(known[step]))
      filled_[step] = filled_[step - (step - start_ < shown_season_ ? 1 : shown_season_)];
  }
  highest_ = negated_ = {};
  first_fall_ = end;
  for (Index step = start_; step < end; ++step) {
    if (first_fall_ == end && known[step] < highest_.latest()) first_fall_ = step;
    highest_.add(step, known[step]);
    negated_.add(step, -known[step]);
  }
  first_change_ =
      first_step(start_ + 1, [&](Index step) { return filled_[step] != filled_[start_]; });
  has_risen_ = highest_.step_of_rise(kRunningTotalRises, end);
}

double TargetHistory::mean_change(const PointTransform& warp, Index lag, Index from,
                                  Index to) const {
  double sum = 0;
  double count = 0;
  from = std::max(from, start_);
  std::vector<double> values(std::max<Index>(0, to - from));
  for (Index step = from; step < to; ++step) values[step - from] = counted_truth(step);
  warp.apply(values);
  for (Index i = lag; i < std::ssize(values); ++i) {
    const double change = std::abs(values[i] - values[i - lag]);
    if (std::isnan(change)) continue;
    sum += change;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

double TargetHistory::error_scale(Index origin) const {
  for (const Index lag : {season_, Index{1}}) {
    if (const double change = mean_change({}, lag, 0, origin); change > 0) return change;
  }
  return naive(origin) != 0 ? std::abs(naive(origin)) : 1;
}

}  // namespace shoal
