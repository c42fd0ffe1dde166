// What WindowEncoder and StepEncoder compute, as ONNX nodes.

#include "model/export/onnx_window.h"

#include <algorithm>
#include <numbers>

#include "data/series/step_encoder.h"
#include "model/export/onnx_anchor.h"

namespace shoal::onnx {
namespace {

/// The last `count` changes of a row over `lag` steps.
Tensor changes_over(const Tensor& x, Index lag, Index count) {
  return slice(x, 1, -count) - slice(x, 1, -count - lag, -lag);
}

Tensor as_row(const Tensor& x) {
  return reshape(x, {1, -1});
}

class WindowNodes {
 public:
  WindowNodes(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec,
              const SeriesScale& scale, const SeriesEnd& series)
      : horizon_(schema.horizon),
        timings_(channel_timings(schema)),
        transform_(transform),
        spec_(spec),
        scale_(scale),
        series_(series),
        places_(latest(spec.lags)),
        known_(at_most(length(series.values), spec.lags)),
        window_(as_row(
            at(series.values, where(less(places_, 0), mod(places_, transform.season), places_)))),
        gain_(find_gain()) {}

  [[nodiscard]] Framed frame() const {
    const Tensor inputs = concat(
        {spec_.steps > 0 ? step_inputs() : Tensor{}, target_inputs(), channel_inputs(), waves(1)},
        1);
    return {cast(inputs, Type::f32),
            transform_.counts ? Tensor{}
                              : anchors_of(spec_.anchor, flat(window_), known_, spec_.lags,
                                           transform_.season, horizon_),
            gain_};
  }

 private:
  [[nodiscard]] Tensor filled(Index columns, double value) const {
    return window_.graph->constant(Type::f64, std::vector(columns, value), {1, columns});
  }

  /// The places of the last `steps` steps, and of so many after them.
  [[nodiscard]] Tensor latest(Index steps, Index after = 0) const {
    return length(series_.values) - steps + range(series_.values, steps + after);
  }

  /// Of a row that goes with the window, without the steps before the series.
  [[nodiscard]] Tensor known_mean(const Tensor& x) const {
    return sum(where(less(places_, 0), 0, x), 1) / known_;
  }

  [[nodiscard]] Tensor find_gain() const {
    const Index season = transform_.season;
    if (transform_.counts)
      return (at_least(known_mean(window_), 0) - 1) * known_ / (known_ + 12) + 1;
    if (!spec_.window_scaled || spec_.lags <= season) return filled(1, 1);
    // The steps before the series repeat its first season, so they add no change.
    const Tensor changes = sum(abs(changes_over(window_, season, spec_.lags - season)), 1);
    return where(less(season, known_), (changes / (known_ - season) + 1) / 2, 1);
  }

  [[nodiscard]] Tensor target_inputs() const {
    const Index season = transform_.season;
    const Tensor center =
        transform_.counts ? known_mean(window_) : mean(slice(window_, 1, -season), 1);
    const Tensor centred = window_ - center;
    const Tensor size =
        spec_.window_scaled ? mean(abs(centred), 1) * 1.25 : filled(1, scale_.deviation);
    const Index changes = transform_.counts ? 0 : std::min(2 * season, spec_.lags - season);
    return concat({centred * spec_.window_gain / (size + 0.05),
                   changes > 0 ? changes_over(window_, season, changes) * 0.5 / gain_ : Tensor{},
                   scale_.steady ? clip(center, -12, 12) / gain_ : filled(1, 0)},
                  1);
  }

  /// Of the channels' last `steps` steps and those ahead, with the fixed ones halved.
  [[nodiscard]] Tensor latest_channels(Index steps) const {
    std::vector<double> factors(timings_.size());
    std::ranges::transform(timings_, factors.begin(),
                           [](Timing timing) { return timing == Timing::fixed ? 0.5 : 1; });
    return at(series_.channels, latest(steps, series_.ahead)) * factors;
  }

  [[nodiscard]] Tensor channel_inputs() const {
    if (timings_.empty()) return {};
    const Index lags = spec_.input_lags;
    const Index count = std::ssize(timings_);
    std::vector<bool> centred;
    std::vector<bool> divided;
    Dims places;
    for (Index c = 0; c < count; ++c) {
      const Timing timing = timings_[c];
      centred.push_back(timing == Timing::past && lags >= 4);
      divided.push_back(timing != Timing::fixed && !transform_.counts);
      const Index end = lags + (timing == Timing::known ? horizon_ : 0);
      for (Index step = timing == Timing::fixed ? lags - 1 : 0; step < end; ++step)
        places.push_back(step * count + c);
    }
    Tensor x = latest_channels(lags);
    x = replace(x, centred, [&] { return x - mean(slice(x, 0, 0, lags), 0); });
    x = replace(x, divided, [&] { return x / gain_; });
    return gather(reshape(x, {1, -1}), 1, places);
  }

  /// Steps x waves.
  [[nodiscard]] Tensor waves(Index steps) const {
    if (transform_.periods.empty()) return {};
    return waves_at(column(at(series_.days, latest(steps))), transform_.periods) / 2;
  }

  /// Steps x inputs.
  [[nodiscard]] Tensor step_channels() const {
    if (timings_.empty()) return {};
    const Index count = std::ssize(timings_);
    Dims places;
    for (Index step = 0; step < spec_.steps; ++step) {
      for (Index c = 0; c < count; ++c) {
        places.push_back(step * count + c);
        if (timings_[c] != Timing::known) continue;
        for (const Index lead : known_leads(horizon_)) places.push_back((step + lead) * count + c);
      }
    }
    return reshape(gather(reshape(latest_channels(spec_.steps), {-1}), 0, places),
                   {spec_.steps, -1});
  }

  [[nodiscard]] Tensor step_inputs() const {
    const Index steps = spec_.steps;
    const auto clipped = [](const Tensor& x) { return clip(x, -8, 8); };
    const Tensor places = latest(steps);
    const Tensor now = as_row(at(series_.values, places));
    const auto change = [&](Index lag) {
      return where(less(places, lag), 0,
                   clipped((now - at(series_.values, places - lag)) * 0.5 / gain_));
    };
    const Tensor center = known_mean(window_);
    const Tensor own =
        concat({clipped((now - center) / (known_mean(abs(window_ - center)) + gain_ / 2)),
                change(1), scale_.steady ? clipped(now / scale_.deviation) : filled(steps, 0),
                filled(steps, 1) * ((gain_ - 1) / (gain_ + 1)), as_row(at(series_.holes, places)),
                transform_.season > 1 ? change(transform_.season) : Tensor{}},
               0);
    return as_row(where(column(less(places, 0)), 0,
                        concat({transpose(own, {1, 0}), step_channels(), waves(steps)}, 1)));
  }

  Index horizon_;
  std::vector<Timing> timings_;
  const SeriesTransform& transform_;
  const WindowSpec& spec_;
  const SeriesScale& scale_;
  const SeriesEnd& series_;
  Tensor places_;  ///< Of the window in the series, which may start within it.
  Tensor known_;
  Tensor window_;
  Tensor gain_;
};

}  // namespace

Tensor waves_at(const Tensor& days, std::span<const double> periods) {
  std::vector<double> speeds;
  std::vector<double> phases;
  for (const double period : periods) {
    speeds.insert(speeds.end(), 2, 2 * std::numbers::pi / period);
    phases.insert(phases.end(), {0, std::numbers::pi / 2});
  }
  return op("Sin", {days * speeds + phases});
}

Index steps_read(const WindowSpec& spec, Index season) {
  return std::max({spec.lags, spec.input_lags, spec.steps > 0 ? spec.steps + season : 0});
}

Framed frame(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec,
             const SeriesScale& scale, const SeriesEnd& series) {
  return WindowNodes(schema, transform, spec, scale, series).frame();
}

}  // namespace shoal::onnx
