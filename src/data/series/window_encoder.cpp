#include "data/series/window_encoder.h"

#include <algorithm>
#include <cmath>

#include "data/series/mean_of.h"

namespace shoal {

WindowEncoder::WindowEncoder(const Schema& schema, const SeriesTransform& transform,
                             const WindowSpec& spec)
    : spec_(spec),
      season_(transform.season),
      horizon_(schema.horizon),
      counts_(transform.counts),
      changes_(counts_ ? 0 : std::min(2 * season_, spec.lags - season_)),
      waves_(2 * std::ssize(transform.periods)),
      timings_(channel_timings(schema)),
      flat_inputs_(spec.lags + changes_ + 1 + waves_),
      step_encoder_(schema, transform) {
  for (const Timing timing : timings_) flat_inputs_ += width(timing);
}

Index WindowEncoder::width(Timing timing) const {
  return timing == Timing::fixed ? 1 : spec_.input_lags + (timing == Timing::known ? horizon_ : 0);
}

Volume WindowEncoder::volume() const {
  if (spec_.steps == 0) return {flat_inputs_};
  return spec_.reach == Reach::row ? Volume{step_inputs(), 1, spec_.steps, 1, true}
                                   : Volume{step_inputs()};
}

float WindowEncoder::gain_at(const ScaledSeries& scaled, Index origin) const {
  const Index known = std::min(spec_.lags, origin);
  const float* const real = scaled.values.data() + origin - known;
  if (counts_) {
    // The series' own mean, which is 1, counts as a dozen more steps.
    const float share = static_cast<float>(known) / static_cast<float>(known + 12);
    return 1 + share * (std::max(mean_of(real, known), 0.0F) - 1);
  }
  if (!spec_.window_scaled || known <= season_) return 1;
  // Halfway between the series' usual change, which is 1, and the window's.
  const auto change = [&](Index i) { return std::abs(real[i + season_] - real[i]); };
  return (1 + mean_of(known - season_, change)) / 2;
}

WindowScale WindowEncoder::gauge(const ScaledSeries& scaled, Index origin) const {
  const Index known = std::min(spec_.lags, origin);
  const float* const real = scaled.values.data() + origin - known;
  const float center = mean_of(real, known);
  const float gain = gain_at(scaled, origin);
  // The gain keeps a still window's ripples from filling the range.
  return {center, mean_of(known, [&](Index i) { return std::abs(real[i] - center); }) + gain / 2,
          gain};
}

float WindowEncoder::frame(const ScaledSeries& scaled, Index origin, float* record) const {
  if (window_inputs() > 0) {
    const WindowScale own = gauge(scaled, origin);
    for (Index step = origin - spec_.steps; step < origin; ++step, record += step_inputs())
      step_encoder_.frame(scaled, step, own, record);
  }
  const Index lags = spec_.lags;
  const Index known = std::min(lags, origin);
  float* const window = record;
  const float* const real = scaled.values.data() + origin - known;
  std::copy_n(real, known, window + lags - known);
  for (Index i = lags - known - 1; i >= 0; --i) window[i] = window[i + season_];

  const float center = counts_ ? mean_of(real, known) : mean_of(window + lags - season_, season_);
  const float gain = gain_at(scaled, origin);
  const std::span anchors(record + flat_inputs_, horizon_);
  if (counts_) {
    std::ranges::fill(anchors, 0.0F);
  } else {
    write_anchors(spec_.anchor, {real, real + known}, season_, anchors);
  }

  float* const changes = window + lags;
  const float* const latest = changes - changes_;
  const float per_change = 0.5F / gain;
  for (Index i = 0; i < changes_; ++i) changes[i] = (latest[i] - latest[i - season_]) * per_change;
  constexpr float kLeastSize = 0.05F;
  const float size =
      spec_.window_scaled
          ? 1.25F * mean_of(lags, [&](Index i) { return std::abs(window[i] - center); })
          : scaled.deviation;
  const float per_size = spec_.window_gain / (size + kLeastSize);
  for (Index i = 0; i < lags; ++i) window[i] = (window[i] - center) * per_size;
  changes[changes_] = scaled.steady ? std::clamp(center, -12.0F, 12.0F) / gain : 0;
  write_channels(scaled, origin, counts_ ? 1 : 1 / gain, changes + changes_ + 1);
  std::copy_n(scaled.waves.data() + (origin - 1) * waves_, waves_, record + flat_inputs_ - waves_);
  return gain;
}

void WindowEncoder::write_channels(const ScaledSeries& scaled, Index origin, float factor,
                                   float* out) const {
  const Index absent = std::max<Index>(0, spec_.input_lags - origin);
  for (std::size_t c = 0; c < timings_.size(); out += width(timings_[c++])) {
    const float* channel = scaled.channels[c].data();
    if (timings_[c] == Timing::fixed) {
      *out = channel[origin - 1] / 2;
      continue;
    }
    const Index count = width(timings_[c]);
    std::fill_n(out, absent, channel[0]);
    std::copy_n(channel + origin + absent - spec_.input_lags, count - absent, out + absent);
    // A slow input's level mostly tells the date, which a net would learn by heart.
    const float center = timings_[c] == Timing::past && count >= 4 ? mean_of(out, count) : 0;
    for (Index i = 0; i < count; ++i) out[i] = (out[i] - center) * factor;
  }
}

void WindowEncoder::mark_live(const ScaledSeries& scaled, Index end,
                              std::vector<bool>& live) const {
  const Index of_steps = spec_.steps * step_inputs();
  live.resize(of_steps + flat_inputs_);
  if (of_steps > 0) {
    std::vector<bool> own(live.begin(), live.begin() + step_inputs());
    step_encoder_.mark_live(scaled, end, own);
    for (Index i = 0; i < of_steps; ++i) live[i] = own[i % step_inputs()];
  }
  auto next = std::fill_n(live.begin() + of_steps, spec_.lags + changes_, true);
  if (scaled.steady) *next = true;
  ++next;
  std::fill_n(live.rbegin(), waves_, true);
  for (std::size_t c = 0; c < timings_.size(); ++c) {
    if (scaled.varies(c)) std::fill_n(next, width(timings_[c]), true);
    next += width(timings_[c]);
  }
}

}  // namespace shoal
