#include "model/export/onnx_plain_forecasts.h"

#include <algorithm>
#include <cmath>

namespace shoal::onnx {
namespace {

Tensor without_spikes(const Tensor& history, Index season) {
  const Tensor size = length(history);
  const Tensor places = range(size);
  const Tensor changes = abs(history - at(history, places - 1));
  const Tensor number = count(less(0, changes), 0);
  const Tensor large = at(sorted(changes), size - 3 - floor(number / 10));
  const Tensor room = where(less(number, PlainForecasts::kLeastChanges), HUGE_VAL,
                            PlainForecasts::kSpikeRoom * large);
  const auto cycle = static_cast<double>(season);
  const Tensor near = at(history, column(places) + std::vector{-cycle, -1.0, 1.0, cycle},
                         column(at(history, abs(places - 1))));
  return clamp(history, flat(lowest(near, 1)) - room, flat(highest(near, 1)) + room);
}

}  // namespace

Tensor floats_of(const Tensor& beside, std::span<const float> values) {
  return vector_of(beside, {values.begin(), values.end()});
}

PlainForecastNodes::PlainForecastNodes(const Tensor& history, Index season) : season(season) {
  const Tensor clipped =
      without_spikes(slice(history, 0, -PlainForecasts::context(season)), season);
  steps = length(clipped);
  const Tensor least = lowest(clipped, 0);
  const Tensor most = highest(clipped, 0);
  const Tensor reach = PlainForecasts::kFarthestZero * (most - least);
  base = where(less(0, reach), at_most(at_least(least - reach, 0), most + reach), 0);
  size = mean(abs(clipped - base), 0);
  values = as_float(where(less(1e-300, size), (clipped - base) / size, 0));
  low = lowest(values, 0);
  high = highest(values, 0);
  shift = PlainForecasts::kLogShift - at_most(low, 0);
  const Tensor logs = log(values + shift);
  for (Index view = 0; view < Smoothers::kViews; ++view) {
    views[view] = view < PlainForecasts::kFirstLogView ? values : logs;
    if (season > 1 && PlainForecasts::kCycleDecays[view] > 0) adjust(view);
  }
  smooth();
}

void PlainForecastNodes::adjust(Index view) {
  Tensor& own = views[view];
  const Tensor places = range(steps);
  const Tensor last = steps - season;
  const Tensor totals = concat({vector_of(own, {0}), running_sum(own, 0)}, 0);
  const auto mean_from = [&](const Tensor& first) {
    return (at(totals, first + season) - at(totals, first)) / season;
  };
  const Tensor slope = (mean_from(last) - mean_from(vector_of(own, {0}))) / at_least(last, season);
  const Index half = season / 2;
  const Tensor first = clamp(places - half, 0, last);
  const Tensor beyond = places - half - first;
  const Tensor by_age =
      pow(PlainForecasts::kCycleDecays[view], floor((steps - 1 - places) / season));
  const Tensor weights = where(equal(beyond, 0), by_age, by_age * PlainForecasts::kEdgeWeight);
  const Index context = PlainForecasts::context(season);
  const Tensor by_cycle = reshape(range(own, context) - context + steps, {-1, season});
  const auto sum_by_place = [&](const Tensor& x) { return flat(sum(at(x, by_cycle, 0), 0)); };
  const Tensor means =
      sum_by_place(weights * (own - mean_from(first) - beyond * slope)) / sum_by_place(weights);
  indices_[view] = where(less(season, steps), means - mean(means, 0), 0);
  own = own - at(indices_[view], mod(places - steps, season));
}

void PlainForecastNodes::smooth() {
  Tensors columns(views.size());
  std::ranges::transform(views, columns.begin(), column);
  const Tensor all = concat(columns, 1);
  const Tensor moments = sum(all * column(range(steps) - (steps - 1) / 2), 0);
  const Tensor slopes = column(12 * moments / at_least(steps * (steps * steps - 1), 1));
  const Tensor first_trends = where(less(0, floats_of(all, Smoothers::kDampings)), slopes, 0);
  const Tensor zeros = first_trends * 0;
  const Tensor level_gains = floats_of(all, Smoothers::kLevelGains);
  const Tensor trend_gains = floats_of(all, Smoothers::kTrendGains);
  const Tensor decays = reshape(floats_of(all, Smoothers::kErrorDecays), {-1, 1, 1});

  enum State { kLevel, kTrend, kErrors, kStep };
  const Tensors last = loop(
      {column(slice(all, 0, 0, 1)) + zeros, first_trends, zeros * decays, vector_of(all, {1})},
      [&](const Tensors& now) { return less(now[kStep], steps); },
      [&](const Tensors& now) {
        const Tensor value = column(at(all, now[kStep]));
        const Tensor error = value - now[kLevel] - now[kTrend];
        const Tensor taken = now[kStep] + 1;
        return Tensors{value - (1 - at_least(level_gains, 1 / taken)) * error,
                       now[kTrend] + trend_gains * error, now[kErrors] * decays + abs(error),
                       taken};
      });
  levels = last[kLevel];
  trends = last[kTrend];
  errors = last[kErrors];
}

Tensor PlainForecastNodes::same_phase(const Tensor& ahead) const {
  const Tensor latest = steps - season + mod(ahead, season);
  return at(values, latest - range(values, std::tuple_size_v<PlainForecasts::SamePhase>) * season,
            at(values, latest, slice(values, 0, -1)));
}

Tensor PlainForecastNodes::forecast(const Tensor& ahead) const {
  const Tensor dampings = floats_of(values, Smoothers::kDampings);
  const Tensor reach = where(equal(dampings, 1), ahead + 1,
                             dampings * (1 - pow(dampings, ahead + 1)) / (1 - dampings));
  const Tensor most_log = log(high + shift) + PlainForecasts::kLogRoom;
  Tensors parts;
  for (Index view = 0; view < Smoothers::kViews; ++view) {
    Tensor own = gather(levels, 0, {view}) + gather(trends, 0, {view}) * reach;
    if (indices_[view]) own = own + at(indices_[view], mod(ahead, season));
    parts.push_back(view < PlainForecasts::kFirstLogView
                        ? own
                        : exp(clamp(own, PlainForecasts::kLeastLog, most_log)) - shift);
  }
  const Tensor same = same_phase(ahead);
  parts.insert(parts.end(),
               {slice(same, 1, 0, 1), known_median(slice(same, 1, 0, 3)), known_median(same)});
  const Tensor all = concat(parts, 1);
  return where(less(low, 0), all, at_least(all, 0));
}

}  // namespace shoal::onnx
