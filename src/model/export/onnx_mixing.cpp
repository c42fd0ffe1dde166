// MixingRows, MixingNet and MixingSeries, as nodes.

#include "model/export/onnx_mixing.h"

#include <cmath>

#include "model/export/onnx_net.h"
#include "model/export/onnx_plain_forecasts.h"
#include "model/export/onnx_window.h"

namespace shoal::onnx {
namespace {

class MixingRowNodes {
 public:
  /// `ahead` is steps x 1.
  MixingRowNodes(const Tensor& history, Index season, const Tensor& ahead)
      : plain_(history, season),
        ahead_(ahead),
        zeros_(ahead * 0),
        is_flat_(equal(plain_.low, plain_.high)),
        change_(where(
            is_flat_, MixingRows::kUnseenChange / plain_.steps,
            at_least(at_most(recent_change(1), recent_change(season)), MixingRows::kLeastChange))),
        forecasts_(plain_.forecast(ahead)),
        centre_(known_median(forecasts_)),
        unit_(change_ + known_median(abs(forecasts_ - centre_))) {}

  [[nodiscard]] Tensor candidates() const { return distances(forecasts_); }

  /// Those before any further ones, as steps x inputs.
  [[nodiscard]] Tensor inputs() const {
    const Tensor of_history =
        concat({asinh(concat({latest(), blocks()}, 0) / change_) / 2, errors(), summaries()}, 0);
    const Tensor same = plain_.same_phase(ahead_);
    const Tensor marks =
        concat({slice(plain_.values, 0, -1), plain_.low, plain_.high, vector_of(same, {0})}, 0);
    const Tensor steps = ahead_ + 1;
    return concat(
        {of_history + zeros_,
         asinh(distances(concat({forecasts_, slice(same, 1, 1), marks + zeros_}, 1))),
         log(at_most(steps, 168)) - 2, 1 / steps, log(at_most(steps / plain_.season, 64)) / 2,
         log(unit_ / change_), mean(cast(equal(same, 0), Type::f64), 1)},
        1);
  }

  /// From each row's frame to the units of the history.
  [[nodiscard]] Tensor unframed(const Tensor& answers) const {
    return where(
        both(is_flat_, negated(less(plain_.steps, MixingRows::kConstantSteps))),
        plain_.size * plain_.low,
        plain_.base +
            plain_.size *
                (centre_ +
                 unit_ * (answers - where(is_flat_, gather(answers, 1, {mixture::kMedian}), 0))));
  }

 private:
  [[nodiscard]] Tensor distances(const Tensor& x) const {
    return clamp((x - centre_) / unit_, -MixingRows::kFarthest, MixingRows::kFarthest);
  }

  [[nodiscard]] Tensor recent_change(Index lag) const {
    const Tensor places = range(plain_.steps);
    const Tensor weights =
        where(less(places, lag), 0, pow(MixingRows::kChangeDecay, plain_.steps - 1 - places));
    const Tensor changes = abs(plain_.values - at(plain_.values, places - lag));
    return where(
        less(lag + (lag > 1 ? 2 : 0), plain_.steps),
        at_least(sum(weights * changes, 0) / sum(weights, 0),
                 sum(where(less(places, lag), 0, changes), 0) / (2 * (plain_.steps - lag))),
        HUGE_VAL);
  }

  /// The values of the ages from 0 to before `end`, less the last one.
  [[nodiscard]] Tensor by_age(const Tensor& x, Index end) const {
    return at(x, plain_.steps - 1 - range(x, end)) - slice(x, 0, -1);
  }

  [[nodiscard]] Tensor latest() const {
    return slice(by_age(plain_.values, MixingRows::kLatest + 1), 0, 1);
  }

  [[nodiscard]] Tensor blocks() const {
    const auto& ages = MixingRows::kBlockAges;
    const Tensor bounds = at_most(vector_of(ahead_, {ages.begin(), ages.end()}), plain_.steps);
    const Tensor levels = by_age(exp(plain_.views[PlainForecasts::kFirstLogView]), ages.back());
    const auto differences = [](const Tensor& x) { return slice(x, 0, 1) - slice(x, 0, 0, -1); };
    return differences(at(running_sum(levels, 0), bounds - 1)) / at_least(differences(bounds), 1);
  }

  [[nodiscard]] Tensor errors() const {
    constexpr Index kFirstLog = PlainForecasts::kFirstLogView * Smoothers::kEach;
    const Tensor level = exp(gather(flat(plain_.levels), 0, {kFirstLog + 2}));
    const Tensor decays = column(floats_of(ahead_, Smoothers::kErrorDecays));
    const Tensor weights = (1 - pow(decays, plain_.steps - 1)) / (1 - decays);
    const Tensor means = where(
        less(0, weights), reshape(plain_.errors, {-1, Smoothers::kCount}) / (weights * change_), 0);
    return flat(log(means * where(less(range(ahead_, Smoothers::kCount), kFirstLog), 1, level) +
                    MixingRows::kLeastError));
  }

  [[nodiscard]] Tensor summaries() const {
    const Tensor& values = plain_.values;
    const Tensor& steps = plain_.steps;
    const auto season = static_cast<double>(plain_.season);
    const Tensor before = at(values, range(steps) - 1);
    return concat(
        {log(change_) / 3, log(at_most(steps, 1000)) - 3.5, 1 / steps,
         log(clamp(steps / season, 0.5, 16)) - 1.5,
         vector_of(values, {std::log(std::min(season, 168.0)) / 2, season > 1 ? 1.0 : 0.0}),
         1 - count(less(plain_.low, 0), 0), count(equal(values, 0), 0) / steps,
         count(equal(slice(values, 0, -1), 0), 0), count(less(before, values), 0) / steps,
         count(less(values, before), 0) / steps},
        0);
  }

  PlainForecastNodes plain_;
  Tensor ahead_;
  Tensor zeros_;  ///< Adding these repeats a vector for each step.
  Tensor is_flat_;
  Tensor change_;
  Tensor forecasts_;
  Tensor centre_;
  Tensor unit_;
};

/// mixture::answer() for each row.
Tensor mixture_answers(const Tensor& outputs, const Tensor& candidates) {
  constexpr Index kCount = PlainForecasts::kCount;
  const Tensor shares = op("Softmax", {slice(outputs, 1, 0, kCount)});
  const Tensor median = sum(shares * candidates, 1) + gather(outputs, 1, {kCount});
  const Tensor x = slice(outputs, 1, kCount + 1, -1) - 1;
  const Tensor gaps = at_least(x, 0) + log(1 + exp(0 - abs(x)));
  const Tensor rising = running_sum(concat({median * 0, gaps}, 1), 1);
  return median +
         concat({rising - gather(rising, 1, {mixture::kMedian}), slice(outputs, 1, -1)}, 1);
}

/// Steps x inputs; empty if there are none.
Tensor further_inputs_of(const Schema& schema, const Mixing& mixing, const SeriesNodes& series,
                         const EffectNodes& effects) {
  const Index all = mixing.further_inputs(schema);
  if (all == 0) return {};
  const Index known = all - 2 - 2 * std::ssize(mixing.periods);
  const auto ahead = [&](const Tensor& x) { return slice(x, 0, -schema.horizon); };
  Tensors parts;
  if (known > 0) {
    parts.push_back(effects.inputs
                        ? slice(ahead(effects.inputs), 1, 0, known) * Mixing::kInputGain
                        : series.ahead * vector_of(series.ahead, std::vector<double>(known)));
  }
  for (const Tensor& effect : {effects.of_inputs, effects.of_cycles})
    parts.push_back(column(asinh(Mixing::kEffectGain * ahead(effect))));
  if (!mixing.periods.empty())
    parts.push_back(waves_at(column(ahead(series.days)), mixing.periods));
  return concat(parts, 1);
}

}  // namespace

Tensor mixing_answers(const Schema& schema, const Mixing& mixing, const SeriesNodes& series,
                      const EffectNodes& effects) {
  const Index season = series.season;
  const Tensor beyond = at_least(series.ahead - Mixing::farthest(schema.horizon, season), 0);
  const MixingRowNodes rows(effects.adjusted_history(), season,
                            series.ahead - floor((beyond + (season - 1)) / season) * season);
  const Tensor candidates = rows.candidates();
  const Tensor inputs = cast(
      concat({rows.inputs(), further_inputs_of(schema, mixing, series, effects), candidates}, 1),
      Type::f32);
  Tensors votes;
  for (Index i = 0; i < std::ssize(mixing.nets.members); ++i) {
    const auto& net = mixing.nets.member<MixingNet>(i);
    if (!net.is_trained()) continue;
    Tensors runs(net.trained_runs());
    for (Index run = 0; run < std::ssize(runs); ++run)
      runs[run] = mixture_answers(run_net(net.arch(), net.weights_at(run), inputs), candidates);
    votes.push_back(column(mean(runs)));
  }
  const Tensor all = concat(votes, 1);
  const Tensor median =
      known_median(where(is_beyond(all, std::numeric_limits<double>::max()), kNoValue, all));
  return effects.apply(rows.unframed(reshape(known_or(median, 0), {schema.horizon, -1})),
                       column(slice(effects.of_inputs + effects.of_cycles, 0, -schema.horizon)));
}

}  // namespace shoal::onnx
