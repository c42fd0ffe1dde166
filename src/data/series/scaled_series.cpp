#include "data/series/scaled_series.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "data/series/effects.h"
#include "data/time/wave_cache.h"

namespace shoal {
namespace {

/// The history from its first value to `end`, transformed, without what is `explained`.
std::vector<double> transformed_history(const TargetHistory& past, const PointTransform& warp,
                                        std::span<const double> explained, Index end) {
  const std::span<const double> filled = past.filled(end);
  std::vector<double> values(filled.begin(), filled.end());
  warp.apply(values);
  for (Index at = 0; at < std::ssize(values) && !explained.empty(); ++at) {
    const Index before = at < past.season() ? 1 : past.season();
    values[at] = std::isnan(past.truth(past.start() + at)) ? values[at - before]
                                                           : values[at] - explained[at];
  }
  if (!takes_differences(warp.transform) || values.empty()) return values;
  for (std::size_t i = values.size() - 1; i > 0; --i) values[i] -= values[i - 1];
  values.front() = 0;
  return values;
}

/// The features' inputs and the other targets.
std::vector<std::span<const double>> other_inputs(const Schema& schema, const TargetHistory& past) {
  const Series& series = past.series();
  std::vector<std::span<const double>> all(series.inputs.begin(), series.inputs.end());
  for (Index t = 0; t < std::ssize(series.targets) && !schema.separate_targets; ++t) {
    if (t != past.target()) all.emplace_back(series.targets[t]);
  }
  return all;
}

/// Whether the means of its seasons return to their own mean faster than a random walk's would
/// seem to: Dickey and Fuller's statistic, far beyond its 1% point.
bool is_steady(std::span<const double> values, double mean, Index season) {
  double changes = 0;
  double levels = 0;
  double last = 0;
  for (Index end = season; end <= std::ssize(values); end += season) {
    const double level =
        std::accumulate(&values[end - season], &values[end - season] + season, 0.0) /
            static_cast<double>(season) -
        mean;
    changes += end > season ? (level - last) * (level - last) : 0;
    levels += level * level;
    last = level;
  }
  const Index seasons = std::ssize(values) / season;
  return static_cast<double>(seasons) * changes > 60 * levels;
}

float bounded(double value, double limit) {
  return static_cast<float>(std::clamp(value, -limit, limit));
}

/// An input from the step `start` on, with a missing value carried over from before.
std::vector<double> scaled_input(std::span<const double> input, Scale scale, Index start) {
  std::vector<double> values;
  double last = 0;
  for (Index step = 0; step < std::ssize(input); ++step) {
    if (scale.spread > 0 && !std::isnan(input[step]))
      last = std::clamp((input[step] - scale.center) / scale.spread, -1e9, 1e9);
    if (step >= start) values.push_back(last);
  }
  return values;
}

std::vector<std::vector<double>> known_inputs(const Schema& schema, const TargetHistory& past,
                                              const SeriesScale& scale) {
  std::vector<std::vector<double>> known;
  const std::vector<Timing> timings = input_timings(schema);
  for (std::size_t i = 0; i < timings.size(); ++i) {
    if (timings[i] != Timing::known) continue;
    const std::size_t place = known.size();
    known.push_back(scaled_input(past.series().inputs[i], scale.inputs[i], past.start()));
    if (scale.known_lows.empty()) continue;
    for (double& value : known.back())
      value = std::clamp(value, scale.known_lows[place], scale.known_highs[place]);
  }
  return known;
}

std::vector<double> explained_by(std::span<const std::vector<double>> known,
                                 std::span<const double> effects) {
  std::vector<double> sums(effects.empty() ? 0 : known.front().size());
  for (std::size_t i = 0; i < effects.size(); ++i) {
    for (std::size_t step = 0; step < sums.size(); ++step)
      sums[step] += effects[i] * known[i][step];
  }
  return sums;
}

}  // namespace

Scale input_scale(std::span<const double> values) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (!(most > least)) return {mean, 0};
  return {mean, std::max(std::sqrt(squares / count), std::max(most - mean, mean - least) / 4)};
}

std::optional<SeriesScale> SeriesScale::measure(const Schema& schema, const TargetHistory& past,
                                                const SeriesTransform& transform, Index end) {
  if (past.is_constant(end)) return std::nullopt;
  SeriesScale scale;
  if (PointTransform{transform.transform}.is_log()) {
    double least = HUGE_VAL;
    for (const double value : past.filled(end)) least = value > 0 ? std::min(least, value) : least;
    scale.floor = least < HUGE_VAL ? least / 2 : 1;
  }
  const PointTransform warp{transform.transform, scale.floor};
  for (const auto input : other_inputs(schema, past))
    scale.inputs.push_back(input_scale(input.first(end)));
  const auto known = known_inputs(schema, past, scale);
  for (const std::vector<double>& input : known) {
    const auto [low, high] = std::ranges::minmax(std::span(input).first(end - past.start()));
    scale.known_lows.push_back(low);
    scale.known_highs.push_back(high);
  }
  if (!transform.counts && !known.empty()) {
    std::vector<double> levels;
    for (Index step = past.start(); step < end; ++step)
      levels.push_back(warp.apply(past.counted_truth(step)));
    scale.effects = fit_effects(levels, known, transform.season);
  }
  const std::vector<double> values =
      transformed_history(past, warp, explained_by(known, scale.effects), end);
  const Index count = std::ssize(values);
  double mean = 0;
  for (const double value : values) mean += value / static_cast<double>(count);
  double variance = 0;
  double change = 0;
  // A step that was filled in never changes.
  const auto has_change = [&](Index i) {
    return i >= transform.season &&
           (schema.has_own_calendars || !std::isnan(past.truth(past.start() + i)));
  };
  double changes = 0;
  for (Index i = 0; i < count; ++i) changes += has_change(i) ? 1 : 0;
  for (Index i = 0; i < count; ++i) {
    variance += (values[i] - mean) * (values[i] - mean) / static_cast<double>(count);
    if (has_change(i)) change += std::abs(values[i] - values[i - transform.season]) / changes;
  }
  const double deviation = std::sqrt(variance);
  // A series that repeats exactly has no change to measure by.
  double spread = change > 1e-6 * deviation ? change : deviation;
  // Differences or known inputs may leave nothing that varies. No change exceeds the range.
  constexpr double kLeastShare = 1e-4;
  if (!(spread > kLeastShare * (warp.apply(past.highest(end)) - warp.apply(past.lowest(end)))))
    spread = std::max(kLeastShare * past.mean_change(warp, 1, 0, end), spread);
  scale.target = transform.counts ? Scale{0, mean} : Scale{mean, spread};
  if (!(scale.target.spread > 0)) return std::nullopt;
  scale.deviation = deviation / scale.target.spread;
  scale.steady = !transform.counts && is_steady(values, mean, transform.season);
  return scale;
}

void SeriesScale::update(const Schema& schema, const SeriesScale& later) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].spread == 0) inputs[i] = later.inputs[i];
  }
  const std::vector<Timing> timings = input_timings(schema);
  known_lows.resize(later.known_lows.size());
  known_highs.resize(known_lows.size());
  for (std::size_t i = 0, known = 0; known < known_lows.size(); ++i) {
    if (timings[i] != Timing::known) continue;
    if (const auto [center, spread] = later.inputs[i]; spread > 0) {
      const double offset = center - inputs[i].center;
      known_lows[known] = std::min(known_lows[known],
                                   (offset + spread * later.known_lows[known]) / inputs[i].spread);
      known_highs[known] = std::max(
          known_highs[known], (offset + spread * later.known_highs[known]) / inputs[i].spread);
      if (!effects.empty()) effects[known] = later.effects[known] * inputs[i].spread / spread;
    }
    ++known;
  }
}

std::vector<Timing> channel_timings(const Schema& schema) {
  std::vector<Timing> timings = input_timings(schema);
  timings.insert(timings.end(), schema.other_targets(), Timing::past);
  return timings;
}

ScaledSeries::ScaledSeries(const Schema& schema, const TargetHistory& past,
                           const SeriesTransform& transform, const SeriesScale& scale)
    : start(past.start()),
      deviation(bounded(scale.deviation, 1e9)),
      steady(scale.steady),
      explained(explained_by(known_inputs(schema, past, scale), scale.effects)) {
  const Series& series = past.series();
  const std::vector<double> history =
      transformed_history(past, {transform.transform, scale.floor}, explained, series.history);
  values.resize(history.size());
  std::ranges::transform(history, values.begin(), [target = scale.target](double value) {
    return bounded((value - target.center) / target.spread, 1e9);
  });
  truths = values;
  holes.resize(values.size());
  const bool differences = takes_differences(transform.transform);
  for (Index step = start; step < series.history; ++step) {
    float& truth = truths[step - start];
    if (transform.counts) truth = std::max(0.0F, truth);
    if (std::isnan(past.truth(step))) holes[step - start] = true;
    if (std::isnan(past.counted_truth(step)) ||
        (differences && (step == start || holes[step - start - 1])))
      truth = NAN;
  }
  for (Index step = start; step < series.history && !series.weights.empty(); ++step)
    weights.push_back(bounded(series.weights[step], 1e30));

  const std::vector<Timing> timings = channel_timings(schema);
  for (const auto input : other_inputs(schema, past)) {
    const std::size_t i = channels.size();
    const Scale own = timings[i] == Timing::fixed && !transform.fixed.empty() ? transform.fixed[i]
                                                                              : scale.inputs[i];
    std::vector<float>& channel = channels.emplace_back();
    for (const double value : scaled_input(input, own, start))
      channel.push_back(bounded(value, kFarthestChannel));
  }
  waves.reserve(2 * transform.periods.size() * values.size());
  thread_local WaveCache cache([](Tick tick, double period) {
    const double turns = static_cast<double>(tick) / (kTicksPerDay * period);
    const auto angle = static_cast<float>(2 * std::numbers::pi * (turns - std::floor(turns)));
    return std::array{std::sin(angle) / 2, std::cos(angle) / 2};
  });
  cache.append(transform.periods, std::span(series.ticks).subspan(start, values.size()), waves);
}

}  // namespace shoal
