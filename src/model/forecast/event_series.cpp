#include "model/forecast/event_series.h"

#include <algorithm>

#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The week for days and hours. Steps a long season away are too few, and their level has moved on.
Index lag_of_neighbours(const Schema& schema, const TargetHistory& past) {
  const Calendar& calendar = past.series().calendar;
  if (schema.clock->dated() && calendar.step_ticks() <= civil::kDay && !calendar.seasons().empty())
    return calendar.seasons().back();
  constexpr Index kLongestSeason = 24;
  return past.season() <= kLongestSeason ? past.season() : 1;
}

}  // namespace

EventSeries::EventSeries(const Schema& schema, const TargetHistory& past,
                         std::vector<double> levels, bool is_additive)
    : past_(past),
      rest_(std::move(levels)),
      steps_(event_steps(schema, past.series())),
      reach_(event_reach(schema, past.series().calendar)),
      is_additive_(is_additive) {
  const Index count = std::ssize(rest_);
  std::erase_if(steps_, [&](const EventStep& own) { return own.step >= count; });
  if (past.is_constant(count)) steps_.clear();
  effects_.resize(steps_.size());
  if (const Index lag = lag_of_neighbours(schema, past); 2 * lag < count - past.start()) lag_ = lag;

  std::map<Index, Zeros> by_weekday;
  for (Index step = 0; step < count; ++step) {
    if (std::isnan(rest_[step])) continue;
    Zeros& own = by_weekday[weekday_bit(schema, past.series(), step)];
    own.zeros += past.truth(step) == 0 ? 1 : 0;
    ++own.count;
  }
  Zeros open;
  Zeros all;
  for (const auto& [bit, own] : by_weekday) {
    const bool is_closed = own.zeros > 0.9 * own.count && bit != 0;
    closed_weekdays_ |= is_closed ? bit : 0;
    all = {all.zeros + own.zeros, all.count + own.count};
    if (!is_closed) open = {open.zeros + own.zeros, open.count + own.count};
  }
  // A product that seldom sells is not closed, and may sell at events alone.
  if (2 * open.zeros >= open.count) {
    closed_weekdays_ = 0;
    open = all;
  }
  zero_share_ = (open.zeros + 0.5) / (open.count + 1);
  for (Index step = 0; step < count && closed_weekdays_ != 0; ++step) {
    if ((closed_weekdays_ & weekday_bit(schema, past.series(), step)) != 0) rest_[step] = NAN;
  }
}

std::vector<Index> EventSeries::events() const {
  std::vector<Index> all;
  for (const EventStep& own : steps_) {
    if (all.empty() || all.back() != own.term.event) all.push_back(own.term.event);
  }
  return all;
}

std::map<Index, EventSeries::Zeros> EventSeries::zeros() const {
  std::map<Index, Zeros> by_term;
  for (const auto& [step, term] : steps_) {
    if (term.offset != 0 || std::isnan(rest_[step])) continue;
    Zeros& own = by_term[term.number()];
    ++own.count;
    if (past_.truth(step) != 0) continue;
    ++own.zeros;
    own.log_chance += std::log(zero_share_);
  }
  return by_term;
}

void EventSeries::close(std::span<const Index> terms) {
  for (const auto& [step, term] : steps_) {
    if (std::ranges::binary_search(terms, term.number())) rest_[step] = NAN;
  }
}

void EventSeries::aim_at_means() {
  constexpr double kManyZeros = 0.02;
  has_ratios_ = !is_additive_ && zero_share_ > kManyZeros;
  if (has_ratios_)
    std::ranges::transform(rest_, rest_.begin(), [](double x) { return std::exp(x); });
}

std::pair<Index, Index> EventSeries::places_of(Index event) const {
  const auto first_of = [&](Index later) {
    return std::ranges::lower_bound(steps_, later, {},
                                    [](const EventStep& own) { return own.term.event; }) -
           steps_.begin();
  };
  return {first_of(event), first_of(event + 1)};
}

double EventSeries::without_season(Index step, Index first, Index end) const {
  if (lag_ == 1) return rest_[step];
  constexpr Index kEachSide = 4;
  double sum = 0;
  double count = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const Index stride : {-lag_, lag_}) {
    Index looked = 0;
    for (Index other = step + stride; other >= 0 && other < std::ssize(rest_) && looked < kEachSide;
         other += stride) {
      if (other >= first && other < end) continue;
      ++looked;
      if (std::isnan(rest_[other])) continue;
      sum += rest_[other];
      ++count;
      least = std::min(least, rest_[other]);
      most = std::max(most, rest_[other]);
    }
  }
  return rest_[step] - (count > kEachSide ? (sum - least - most) / (count - 2) : sum / count);
}

double EventSeries::mean_between(Index first, Index end) const {
  double sum = 0;
  double count = 0;
  for (Index step = std::max<Index>(0, first); step < std::min<Index>(end, std::ssize(rest_));
       ++step) {
    if (std::isnan(rest_[step])) continue;
    sum += rest_[step];
    ++count;
  }
  return sum / count;
}

std::vector<double> EventSeries::departures(Index first, Index end) const {
  const Index flank = std::max<Index>(3, reach_);
  double sum = 0;
  double count = 0;
  std::vector<double> found;
  for (Index step = std::max<Index>(0, first - flank);
       step < std::min<Index>(end + flank, std::ssize(rest_)); ++step) {
    const double value = without_season(step, first, end);
    if (step >= first && step < end) {
      found.push_back(value);
    } else if (!std::isnan(value)) {
      sum += value;
      ++count;
    }
  }
  const double unit = has_ratios_ ? mean_between(first - 8 * flank, end + 8 * flank) : 1;
  for (double& value : found) value = (value - sum / count) / unit;
  return found;
}

std::vector<EventSeries::Departure> EventSeries::departures(Index event) const {
  std::vector<Departure> all;
  for (auto [place, end] = places_of(event); place < end;) {
    // One date, or one run of them, with the steps on both sides.
    Index last = place;
    while (last + 1 < end && steps_[last + 1].step == steps_[last].step + 1 &&
           steps_[last + 1].term.offset >= steps_[last].term.offset)
      ++last;
    for (const double value : departures(steps_[place].step, steps_[last].step + 1)) {
      const auto& [step, term] = steps_[place];
      if (!std::isnan(value))
        all.push_back({past_.series().ticks[step], term.number(), value + effects_[place]});
      ++place;
    }
  }
  return all;
}

std::vector<EventSeries::Departure> EventSeries::usual_departures() const {
  constexpr Index kStretches = 24;
  const Index length = 2 * reach_ + 1;
  std::vector<Departure> all;
  for (Index i = 0, end = std::ssize(rest_); i < kStretches && end > past_.start();
       ++i, end -= 2 * length) {
    Index step = std::max<Index>(0, end - length);
    for (const double value : departures(step, end)) {
      if (!std::isnan(value)) all.push_back({past_.series().ticks[step], 0, value});
      ++step;
    }
  }
  return all;
}

void EventSeries::set_effects(Index event, const std::map<Index, double>& effects) {
  for (auto [place, end] = places_of(event); place < end; ++place) {
    const auto found = effects.find(steps_[place].term.number());
    const double effect = found != effects.end() ? found->second : 0;
    double& rest = rest_[steps_[place].step];
    rest =
        has_ratios_ ? rest * std::exp(effects_[place] - effect) : rest + effects_[place] - effect;
    effects_[place] = effect;
  }
}

}  // namespace shoal
