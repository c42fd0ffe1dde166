// series/form.cpp and series/step_framer.cpp, as nodes.

#include "model/export/onnx_window.h"

#include <algorithm>
#include <numbers>

#include "data/series/step_encoder.h"

namespace shoal::onnx {
namespace {

Tensor mean_size(const Tensor& row) {
  return mean(op("Abs", {row}), 1);
}

/// The last `count` changes of a row over `lag` steps.
Tensor changes_over(const Tensor& row, Index lag, Index count) {
  return slice(row, 1, -count) - slice(row, 1, -count - lag, -lag);
}

class WindowNodes {
 public:
  WindowNodes(const Schema& schema, const SeriesTransform& view, const WindowSpec& form,
              const SeriesScale& scale, const SignalEnd& signal)
      : horizon_(schema.horizon),
        timings_(channel_timings(schema)),
        view_(view),
        form_(form),
        scale_(scale),
        signal_(signal),
        window_(slice(signal.values, 1, -form.lags)),
        gain_(find_gain()) {}

  [[nodiscard]] Framed frame() const {
    const Tensor inputs = concat(
        {form_.steps > 0 ? step_inputs() : Tensor{}, target_inputs(), channel_inputs(), waves(1)},
        1);
    return {cast(inputs, Type::f32), view_.counts ? Tensor{} : anchors(), gain_};
  }

 private:
  [[nodiscard]] Tensor filled(Index columns, double value) const {
    return window_.graph->constant(Type::f64, std::vector(columns, value), {1, columns});
  }

  [[nodiscard]] Tensor find_gain() const {
    const auto lags = static_cast<double>(form_.lags);
    if (view_.counts) return (clip(mean(window_, 1), 0, HUGE_VAL) - 1) * (lags / (lags + 12)) + 1;
    if (!form_.window_scaled || form_.lags <= view_.season) return filled(1, 1);
    return (mean_size(changes_over(window_, view_.season, form_.lags - view_.season)) + 1) / 2;
  }

  /// Every anchor is linear in the window, so its answers to single pulses are its matrix.
  [[nodiscard]] Tensor anchors() const {
    std::vector<float> pulse(form_.lags);
    std::vector<float> matrix(form_.lags * horizon_);
    for (Index i = 0; i < form_.lags; ++i) {
      pulse[i] = 1;
      write_anchors(form_.anchor, pulse, view_.season,
                    std::span(matrix).subspan(i * horizon_, horizon_));
      pulse[i] = 0;
    }
    return op("MatMul",
              {window_, cast(window_.graph->constant(matrix, {form_.lags, horizon_}), Type::f64)});
  }

  [[nodiscard]] Tensor target_inputs() const {
    const Index season = view_.season;
    const Tensor center = mean(view_.counts ? window_ : slice(window_, 1, -season), 1);
    const Tensor centred = window_ - center;
    const Tensor size =
        form_.window_scaled ? mean_size(centred) * 1.25 : filled(1, scale_.deviation);
    const Index changes = view_.counts ? 0 : std::min(2 * season, form_.lags - season);
    return concat({centred * form_.window_gain / (size + 0.05),
                   changes > 0 ? changes_over(window_, season, changes) * 0.5 / gain_ : Tensor{},
                   scale_.steady ? clip(center, -12, 12) / gain_ : filled(1, 0)},
                  1);
  }

  /// Of the channels' last `steps` steps and those ahead, with the fixed ones halved.
  [[nodiscard]] Tensor latest_channels(Index steps) const {
    std::vector<double> factors(timings_.size());
    std::ranges::transform(timings_, factors.begin(),
                           [](Timing timing) { return timing == Timing::fixed ? 0.5 : 1; });
    return slice(signal_.channels, 0, -steps - signal_.ahead) * factors;
  }

  [[nodiscard]] Tensor channel_inputs() const {
    if (timings_.empty()) return {};
    const Index lags = form_.input_lags;
    const Index count = std::ssize(timings_);
    std::vector<bool> centred;
    std::vector<bool> divided;
    Dims places;
    for (Index c = 0; c < count; ++c) {
      const Timing timing = timings_[c];
      centred.push_back(timing == Timing::past && lags >= 4);
      divided.push_back(timing != Timing::fixed && !view_.counts);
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
    if (view_.periods.empty()) return {};
    std::vector<double> speeds;
    std::vector<double> phases;
    for (const double period : view_.periods) {
      speeds.insert(speeds.end(), 2, 2 * std::numbers::pi / period);
      phases.insert(phases.end(), {0, std::numbers::pi / 2});
    }
    return op("Sin", {slice(signal_.days, 0, -steps) * speeds + phases}) / 2;
  }

  /// Steps x inputs.
  [[nodiscard]] Tensor step_channels() const {
    if (timings_.empty()) return {};
    const Index count = std::ssize(timings_);
    Dims places;
    for (Index step = 0; step < form_.steps; ++step) {
      for (Index c = 0; c < count; ++c) {
        places.push_back(step * count + c);
        if (timings_[c] != Timing::known) continue;
        for (const Index lead : known_leads(horizon_)) places.push_back((step + lead) * count + c);
      }
    }
    return reshape(gather(reshape(latest_channels(form_.steps), {-1}), 0, places),
                   {form_.steps, -1});
  }

  [[nodiscard]] Tensor step_inputs() const {
    const Index steps = form_.steps;
    const auto tame = [](const Tensor& x) { return clip(x, -8, 8); };
    const auto change = [&](Index lag) {
      return tame(changes_over(signal_.values, lag, steps) * 0.5 / gain_);
    };
    const Tensor now = slice(signal_.values, 1, -steps);
    const Tensor center = mean(window_, 1);
    const Tensor own =
        concat({tame((now - center) / (mean_size(window_ - center) + gain_ / 2)), change(1),
                scale_.steady ? tame(now / scale_.deviation) : filled(steps, 0),
                filled(steps, 1) * ((gain_ - 1) / (gain_ + 1)), slice(signal_.holes, 1, -steps),
                view_.season > 1 ? change(view_.season) : Tensor{}},
               0);
    return reshape(concat({transpose(own, {1, 0}), step_channels(), waves(steps)}, 1), {1, -1});
  }

  Index horizon_;
  std::vector<Timing> timings_;
  const SeriesTransform& view_;
  const WindowSpec& form_;
  const SeriesScale& scale_;
  const SignalEnd& signal_;
  Tensor window_;
  Tensor gain_;
};

}  // namespace

Index steps_read(const WindowSpec& form, Index season) {
  return std::max({form.lags, form.input_lags, form.steps > 0 ? form.steps + season : 0});
}

Framed frame(const Schema& schema, const SeriesTransform& view, const WindowSpec& form,
             const SeriesScale& scale, const SignalEnd& signal) {
  return WindowNodes(schema, view, form, scale, signal).frame();
}

}  // namespace shoal::onnx
