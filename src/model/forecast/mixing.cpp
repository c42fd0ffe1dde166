#include "model/forecast/mixing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/statistics.h"
#include "data/time/date_column.h"
#include "data/time/wave_cache.h"

namespace shoal {

namespace {

/// What a change to the end of a history does to the values that follow it.
struct Disturbance {
  double factor = 1;
  double offset = 0;

  /// Leaves most histories as they are. For the others it sets `changed`.
  static Disturbance draw(std::span<const double> history, Index season, RandomStream& random,
                          std::vector<double>& changed) {
    constexpr double kShifted = 0.04;
    constexpr double kSpoiled = 0.01;
    const double kind = random.uniform();
    changed.clear();
    if (kind > kShifted + kSpoiled || history.size() < 24) return {};
    changed.assign(history.begin(), history.end());
    const double size = std::pow(30, std::pow(random.uniform(), 2)) * 1.4;
    const bool rises = random.uniform() < 0.5;
    const auto [low, high] = std::ranges::minmax(history);
    const Disturbance change = low >= 0
                                   ? Disturbance{rises ? size : 1 / size}
                                   : Disturbance{1, (rises ? 0.5 : -0.5) * size * (high - low)};
    const double most = static_cast<double>(
        std::min<Index>(std::max<Index>(40, 3 * season), std::ssize(history) / 2));
    const auto steps =
        kind < kSpoiled ? 1 : static_cast<std::size_t>(3 * std::pow(most / 3, random.uniform()));
    for (double& value : std::span(changed).last(steps))
      value = change.factor * value + change.offset;
    return kind < kSpoiled ? Disturbance() : change;
  }
};

/// Of the nets whose answer in that place is finite; 0 if there are none.
double median_answer(std::span<const std::vector<float>> by_net, Index place) {
  if (by_net.size() == 1 && std::isfinite(by_net[0][place])) return by_net[0][place];
  if (by_net.size() == 3) {
    const float a = by_net[0][place];
    const float b = by_net[1][place];
    const float c = by_net[2][place];
    if (std::isfinite(a + b + c)) return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }
  std::vector<double> votes;
  for (const std::vector<float>& answers : by_net) {
    if (std::isfinite(answers[place])) votes.push_back(answers[place]);
  }
  return votes.empty() ? 0 : median_of(votes);
}

}  // namespace

Index Mixing::further_inputs(const Schema& schema) const {
  const Index known = std::min<Index>(std::ssize(known_places(schema)), kMostKnownInputs);
  return !pools || (known == 0 && periods.empty()) ? 0 : known + 2 + 2 * std::ssize(periods);
}

Effects Mixing::effects_of(const Schema& schema, const HistoryUntil& series) const {
  const FleetEffects& all = fleet(series.past->target());
  if (pools) return all.of(schema, series);
  ThreadPool alone(1);
  return fit_fleet_effects(schema, {&series, 1}, all.cycles.cycles, false, alone).own.front();
}

TargetHistory window_history(const Schema& schema, const TargetHistory& past, const Mixing* mixing,
                             const Effects& effects) {
  const bool mixes = mixing != nullptr && mixing->takes_part;
  TargetHistory seen = mixes ? past.with_shown_season() : past;
  if (!mixes && !schema.events) return seen;
  const Series& series = past.series();
  const std::vector<bool> closed = effects.closed_steps(schema, series);
  const std::vector<double> by_events = effects.events.by_step(schema, series);
  if (closed.empty() && by_events.empty()) return seen;
  std::vector<double> truths = past.truths();
  for (std::size_t step = 0; step < by_events.size(); ++step) {
    const double least = truths[step] >= 0 && !effects.is_additive ? 0 : -HUGE_VAL;
    truths[step] = std::max(effects.apply(truths[step], -by_events[step]), least);
  }
  for (Index step = 0; step < series.history && !closed.empty(); ++step) {
    if (closed[step]) truths[step] = NAN;
  }
  seen.set_truths(std::move(truths));
  return seen;
}

MixingSeries::MixingSeries(const Schema& schema, const Mixing& mixing, const TargetHistory& past,
                           const Effects& effects)
    : mixing_(mixing),
      past_(past),
      effects_(effects),
      adjusted_(schema, past, effects, mixing.fleet(past.target()).cycles),
      further_(mixing.further_inputs(schema)),
      farthest_(Mixing::farthest(schema.horizon, past.season())) {
  const std::vector<double>& weights = past.series().weights;
  if (weights.empty()) return;
  const Index history = past.series().history;
  const double total = std::accumulate(weights.begin(), weights.begin() + history, 0.0);
  if (total > 1e-300) unit_weight_ = static_cast<double>(history) / total;
}

std::vector<double> MixingSeries::cycle_effects(std::span<const Step> steps) const {
  std::vector<TimeAhead> wanted(steps.size());
  std::ranges::transform(steps, wanted.begin(), [&](Step step) {
    return TimeAhead{past_.series().ticks[step.step], step.origin};
  });
  return adjusted_.cycle_effects(wanted);
}

double MixingSeries::read_step(Step step, double cycle_effect, std::vector<float>& further) const {
  const std::array effects{adjusted_.input_effect(step.step), cycle_effect};
  further.clear();
  if (further_ > 0) {
    for (const auto& input : adjusted_.inputs().first(
             std::min<Index>(std::ssize(effects_.inputs), Mixing::kMostKnownInputs)))
      further.push_back(static_cast<float>(Mixing::kInputGain * input[step.step]));
    further.resize(further_ - 2 - 2 * mixing_.periods.size());
    for (const double effect : effects)
      further.push_back(static_cast<float>(std::asinh(Mixing::kEffectGain * effect)));
    thread_local WaveCache waves([](Tick tick, double period) {
      const double day = static_cast<double>(tick) / kTicksPerDay;
      return std::array{static_cast<float>(date_wave(day, period, 0)),
                        static_cast<float>(date_wave(day, period, 1))};
    });
    waves.append(mixing_.periods, {&past_.series().ticks[step.step], 1}, further);
  }
  return effects[0] + effects[1] + adjusted_.event_effect(step.step);
}

Index MixingSeries::ahead_of(Step step) const {
  const Index ahead = step.step - step.origin;
  return ahead - round_up(std::max<Index>(0, ahead - farthest_), past_.season());
}

std::pair<MixingExamples::History, Index> MixingSeries::add_history(
    std::span<const Step> steps, MixingExamples& examples) const {
  const Index first =
      std::max(past_.start(), steps.front().origin - PlainForecasts::context(past_.season()));
  const Index end = steps.back().origin;
  return {examples.add_history(adjusted_.history(end).last(end - first), past_.season()), first};
}

void MixingSeries::add_examples(std::span<const Step> steps, RandomStream& random,
                                MixingExamples& examples) const {
  if (steps.empty()) return;
  const auto [history, first] = add_history(steps, examples);
  std::vector<float> further;
  std::vector<double> changed;
  Disturbance disturbance;
  const std::vector<double> by_cycles = cycle_effects(steps);
  Index last_origin = -1;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    if (step.origin != std::exchange(last_origin, step.origin)) {
      const std::span<const double> all = adjusted_.history(step.origin);
      disturbance = Disturbance::draw(
          all.last(std::min<Index>(std::ssize(all), PlainForecasts::context(past_.season()))),
          past_.season(), random, changed);
      if (changed.empty()) {
        examples.begin_origin(history, step.origin - first);
      } else {
        examples.begin_origin(examples.add_history(changed, past_.season()), std::ssize(changed));
      }
    }
    const double effect = read_step(step, by_cycles[i], further);
    const double truth =
        is_closed(step.step) ? NAN : effects_.apply(past_.counted_truth(step.step), -effect);
    examples.add_row(ahead_of(step), further, disturbance.factor * truth + disturbance.offset,
                     unit_weight_ * past_.series().weight(step.step));
  }
}

void MixingSeries::add_answers(Device& device, std::span<const Step> steps,
                               std::vector<mixture::Answer>& all) const {
  MixingExamples examples;
  examples.rows.reserve(steps.size());
  const auto [history, first] = add_history(steps, examples);
  std::vector<double> effects = cycle_effects(steps);
  std::vector<float> further;
  Index last_origin = -1;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    if (step.origin != std::exchange(last_origin, step.origin))
      examples.begin_origin(history, step.origin - first);
    effects[i] = read_step(step, effects[i], further);
    examples.add_row(ahead_of(step), further);
  }
  const MixingRows rows(std::move(examples), MixingRows::Purpose::forecasting);
  const auto held = device.hold(mixing_.nets.member<MixingNet>().arch(), rows);
  std::vector<std::vector<float>> by_net;
  for (Index i = 0; i < std::ssize(mixing_.nets.members); ++i) {
    const auto& net = mixing_.nets.member<MixingNet>(i);
    if (net.is_trained()) by_net.push_back(net.answers(device, rows));
  }
  const std::size_t before_these = all.size();
  all.resize(before_these + steps.size());
  bool is_flat = false;
  for (Index row = 0; row < rows.size(); ++row) {
    const auto& origin = rows.examples().origins[rows.examples().rows[row].origin];
    if (const auto before = rows.examples().steps_before(origin); row == origin.first_row)
      is_flat = std::ranges::adjacent_find(before, std::not_equal_to()) == before.end();
    mixture::Answer& answer = all[before_these + row];
    for (Index place = 0; place < mixture::kAnswers; ++place)
      answer[place] = median_answer(by_net, place * rows.size() + row);
    // The median of a history that has never changed is its value.
    const double offset = is_flat ? answer[mixture::kMedian] : 0;
    for (double& value : answer) value = rows.examples().value(origin, value - offset);
    effects_.apply(answer, effects[row]);
  }
}

std::vector<mixture::Answer> MixingSeries::forecast(Device& device,
                                                    std::span<const Step> steps) const {
  constexpr std::size_t kRowsAtOnce = 4096;
  std::vector<mixture::Answer> all;
  while (all.size() < steps.size())
    add_answers(device, steps.subspan(all.size(), std::min(kRowsAtOnce, steps.size() - all.size())),
                all);
  return all;
}

}  // namespace shoal
