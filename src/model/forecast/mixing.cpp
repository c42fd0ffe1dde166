#include "model/forecast/mixing.h"

#include <algorithm>
#include <numeric>

#include "base/statistics.h"
#include "data/time/date_column.h"

namespace shoal {

Index Mixing::further_inputs(const Schema& schema) const {
  const Index known = std::min(std::ssize(known_places(schema)), kMostKnownInputs);
  return !pools || (known == 0 && periods.empty()) ? 0 : known + 2 + 2 * std::ssize(periods);
}

Effects Mixing::effects_of(const Schema& schema, const HistoryUntil& series) const {
  const FleetEffects& all = fleet(series.past->target());
  if (pools) return all.of(schema, series);
  ThreadPool alone(1);
  return FleetEffects::fit(schema, {&series, 1}, all.cycles.cycles, false, alone)
      .of(schema, series);
}

TargetHistory window_history(const Schema& schema, const TargetHistory& past, const Mixing* mixing,
                             const Effects& effects) {
  return mixing != nullptr && mixing->takes_part
             ? past.without(effects.closed_steps(schema, past.series()))
             : past;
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

std::vector<MixingSeries::Row> MixingSeries::add_rows(std::span<const Step> steps, bool with_truths,
                                                      MixingRows& rows) const {
  std::vector<Row> added;
  std::vector<float> further;
  Index last_origin = -1;
  for (const auto& [origin, step] : steps) {
    if (origin != std::exchange(last_origin, origin))
      rows.begin_origin(adjusted_.history(origin), past_.season());
    const std::array effects{adjusted_.input_effect(step), adjusted_.cycle_effect(step, origin)};
    further.clear();
    if (further_ > 0) {
      const auto known = adjusted_.inputs();
      for (const auto& input :
           known.first(std::min<Index>(std::ssize(effects_.inputs), Mixing::kMostKnownInputs)))
        further.push_back(static_cast<float>(Mixing::kInputGain * input[step]));
      further.resize(further_ - 2 - 2 * mixing_.periods.size());
      for (const double effect : effects)
        further.push_back(static_cast<float>(std::asinh(Mixing::kEffectGain * effect)));
      const double day = static_cast<double>(past_.series().ticks[step]) / kTicksPerDay;
      for (const double period : mixing_.periods) {
        for (const double turns : {0, 1})
          further.push_back(static_cast<float>(1 * date_wave(day, period, turns)));
      }
    }
    const double effect = effects[0] + effects[1];
    const double truth = with_truths && !is_closed(step) ? past_.counted_truth(step) : NAN;
    const Index beyond = std::max<Index>(0, step - origin - farthest_);
    added.push_back({rows.add_row(step - origin - round_up(beyond, past_.season()), further,
                                  effects_.apply(truth, -effect),
                                  with_truths ? unit_weight_ * past_.series().weight(step) : 1),
                     effect});
  }
  return added;
}

void MixingSeries::add_examples(std::span<const Step> steps, MixingRows& rows) const {
  add_rows(steps, true, rows);
}

std::vector<mixture::Answer> MixingSeries::forecast(Device& device,
                                                    std::span<const Step> steps) const {
  constexpr std::size_t kRowsAtOnce = 4096;
  std::vector<mixture::Answer> all;
  all.reserve(steps.size());
  MixingRows rows(further_);
  std::vector<double> votes;
  while (all.size() < steps.size()) {
    rows.clear();
    const std::vector<Row> added = add_rows(
        steps.subspan(all.size(), std::min(kRowsAtOnce, steps.size() - all.size())), false, rows);
    std::vector<std::vector<mixture::Answer>> by_net;
    for (Index i = 0; i < std::ssize(mixing_.nets.members); ++i) {
      const auto& net = mixing_.nets.member<MixingNet>(i);
      if (net.is_trained()) by_net.push_back(net.answers(device, rows));
    }
    for (std::size_t row = 0; row < added.size(); ++row) {
      const auto& [frame, effect] = added[row];
      mixture::Answer& answer = all.emplace_back();
      for (std::size_t place = 0; place < answer.size(); ++place) {
        votes.clear();
        for (const auto& answers : by_net) {
          if (std::isfinite(answers[row][place])) votes.push_back(answers[row][place]);
        }
        const double distance = votes.empty() ? 0 : median_of(votes);
        answer[place] = effects_.apply(frame.centre + frame.unit * distance, effect);
      }
    }
  }
  return all;
}

}  // namespace shoal
