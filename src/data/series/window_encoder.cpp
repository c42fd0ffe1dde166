#include "data/series/window_encoder.h"

#include <algorithm>
#include <cmath>

#include "data/series/mean_of.h"

namespace shoal {

WindowEncoder::WindowEncoder(const Schema& schema, const SeriesTransform& view,
                             const WindowSpec& form)
    : form_(form),
      season_(view.season),
      horizon_(schema.horizon),
      counts_(view.counts),
      changes_(counts_ ? 0 : std::min(2 * season_, form.lags - season_)),
      waves_(2 * std::ssize(view.periods)),
      timings_(channel_timings(schema)),
      flat_inputs_(form.lags + changes_ + 1 + waves_),
      step_encoder_(schema, view) {
  for (const Timing timing : timings_) flat_inputs_ += width(timing);
}

Index WindowEncoder::width(Timing timing) const {
  return timing == Timing::fixed ? 1 : form_.input_lags + (timing == Timing::known ? horizon_ : 0);
}

Volume WindowEncoder::volume() const {
  if (form_.steps == 0) return {flat_inputs_};
  return form_.reach == Reach::row ? Volume{step_inputs(), 1, form_.steps, 1, true}
                                   : Volume{step_inputs()};
}

float WindowEncoder::gain_at(const ScaledSeries& signal, Index origin) const {
  const Index known = std::min(form_.lags, origin);
  const float* const real = signal.values.data() + origin - known;
  if (counts_) {
    // The series' own mean, which is 1, counts as a dozen more steps.
    const float share = static_cast<float>(known) / static_cast<float>(known + 12);
    return 1 + share * (std::max(mean_of(real, known), 0.0F) - 1);
  }
  if (!form_.window_scaled || known <= season_) return 1;
  // Halfway between the series' usual change, which is 1, and the window's.
  const auto change = [&](Index i) { return std::abs(real[i + season_] - real[i]); };
  return (1 + mean_of(known - season_, change)) / 2;
}

WindowScale WindowEncoder::gauge(const ScaledSeries& signal, Index origin) const {
  const Index known = std::min(form_.lags, origin);
  const float* const real = signal.values.data() + origin - known;
  const float center = mean_of(real, known);
  const float gain = gain_at(signal, origin);
  // The gain keeps a still window's ripples from filling the range.
  return {center, mean_of(known, [&](Index i) { return std::abs(real[i] - center); }) + gain / 2,
          gain};
}

float WindowEncoder::frame(const ScaledSeries& signal, Index origin, float* record) const {
  if (window_inputs() > 0) {
    const WindowScale own = gauge(signal, origin);
    for (Index step = origin - form_.steps; step < origin; ++step, record += step_inputs())
      step_encoder_.frame(signal, step, own, record);
  }
  const Index lags = form_.lags;
  const Index known = std::min(lags, origin);
  float* const window = record;
  const float* const real = signal.values.data() + origin - known;
  std::copy_n(real, known, window + lags - known);
  for (Index i = lags - known - 1; i >= 0; --i) window[i] = window[i + season_];

  const float center = counts_ ? mean_of(real, known) : mean_of(window + lags - season_, season_);
  const float gain = gain_at(signal, origin);
  const std::span anchors(record + flat_inputs_, horizon_);
  if (counts_) {
    std::ranges::fill(anchors, 0.0F);
  } else {
    write_anchors(form_.anchor, {real, real + known}, season_, anchors);
  }

  float* const changes = window + lags;
  const float* const latest = changes - changes_;
  const float per_change = 0.5F / gain;
  for (Index i = 0; i < changes_; ++i) changes[i] = (latest[i] - latest[i - season_]) * per_change;
  constexpr float kLeastSize = 0.05F;
  const float size =
      form_.window_scaled
          ? 1.25F * mean_of(lags, [&](Index i) { return std::abs(window[i] - center); })
          : signal.deviation;
  const float per_size = form_.window_gain / (size + kLeastSize);
  for (Index i = 0; i < lags; ++i) window[i] = (window[i] - center) * per_size;
  changes[changes_] = signal.steady ? std::clamp(center, -12.0F, 12.0F) / gain : 0;
  write_channels(signal, origin, counts_ ? 1 : 1 / gain, changes + changes_ + 1);
  std::copy_n(signal.waves.data() + (origin - 1) * waves_, waves_, record + flat_inputs_ - waves_);
  return gain;
}

void WindowEncoder::write_channels(const ScaledSeries& signal, Index origin, float factor,
                                   float* out) const {
  const Index absent = std::max<Index>(0, form_.input_lags - origin);
  for (std::size_t c = 0; c < timings_.size(); out += width(timings_[c++])) {
    const float* channel = signal.channels[c].data();
    if (timings_[c] == Timing::fixed) {
      *out = channel[origin - 1] / 2;
      continue;
    }
    const Index count = width(timings_[c]);
    std::fill_n(out, absent, channel[0]);
    std::copy_n(channel + origin + absent - form_.input_lags, count - absent, out + absent);
    // A slow input's level mostly tells the date, which a net would learn by heart.
    const float center = timings_[c] == Timing::past && count >= 4 ? mean_of(out, count) : 0;
    for (Index i = 0; i < count; ++i) out[i] = (out[i] - center) * factor;
  }
}

void WindowEncoder::mark_live(const ScaledSeries& signal, Index end,
                              std::vector<bool>& live) const {
  const Index of_steps = form_.steps * step_inputs();
  live.resize(of_steps + flat_inputs_);
  if (of_steps > 0) {
    std::vector<bool> own(live.begin(), live.begin() + step_inputs());
    step_encoder_.mark_live(signal, end, own);
    for (Index i = 0; i < of_steps; ++i) live[i] = own[i % step_inputs()];
  }
  auto next = std::fill_n(live.begin() + of_steps, form_.lags + changes_, true);
  if (signal.steady) *next = true;
  ++next;
  std::fill_n(live.rbegin(), waves_, true);
  for (std::size_t c = 0; c < timings_.size(); ++c) {
    if (signal.varies(c)) std::fill_n(next, width(timings_[c]), true);
    next += width(timings_[c]);
  }
}

}  // namespace shoal
