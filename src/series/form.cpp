#include "series/form.h"

#include <algorithm>
#include <cmath>

#include "series/mean_of.h"

namespace shoal {

Framer::Framer(const Schema& schema, const View& view, const Form& form)
    : form_(form),
      season_(view.season),
      horizon_(schema.horizon),
      counts_(view.counts),
      changes_(counts_ ? 0 : std::min(2 * season_, form.lags - season_)),
      waves_(2 * std::ssize(view.periods)),
      timings_(channel_timings(schema)),
      inputs_(form.lags + changes_ + 1 + waves_) {
  for (const Timing timing : timings_) inputs_ += width(timing);
}

Index Framer::width(Timing timing) const {
  return timing == Timing::fixed ? 1 : form_.input_lags + (timing == Timing::known ? horizon_ : 0);
}

float Framer::frame(const Signal& signal, Index origin, float* record) const {
  const Index lags = form_.lags;
  const Index known = std::min(lags, origin);
  float* const window = record;
  const float* const real = signal.values.data() + origin - known;
  std::copy_n(real, known, window + lags - known);
  for (Index i = lags - known - 1; i >= 0; --i) window[i] = window[i + season_];

  const float center = counts_ ? mean_of(real, known) : mean_of(window + lags - season_, season_);
  float gain = 1;
  if (counts_) {
    // The series' own mean, which is 1, counts as a dozen more steps.
    const float share = static_cast<float>(known) / static_cast<float>(known + 12);
    gain += share * (std::max(center, 0.0F) - 1);
    std::fill_n(record + inputs_, horizon_, 0.0F);
  } else {
    // Halfway between the series' usual change, which is 1, and the window's.
    if (form_.window_scaled && known > season_)
      gain = (1 + mean_of(known - season_,
                          [&](Index i) { return std::abs(real[i + season_] - real[i]); })) /
             2;
    write_anchors(form_.anchor, {real, real + known}, season_,
                  {record + inputs_, record + inputs_ + horizon_});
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
  std::copy_n(signal.waves.data() + (origin - 1) * waves_, waves_, record + inputs_ - waves_);
  return gain;
}

void Framer::write_channels(const Signal& signal, Index origin, float factor, float* out) const {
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

void Framer::mark_live(const Signal& signal, std::vector<bool>& live) const {
  live.resize(inputs_);
  auto next = std::fill_n(live.begin(), form_.lags + changes_, true);
  if (signal.steady) *next = true;
  ++next;
  std::fill_n(live.rbegin(), waves_, true);
  for (std::size_t c = 0; c < timings_.size(); ++c) {
    if (std::ranges::any_of(signal.channels[c], [](float value) { return value != 0; }))
      std::fill_n(next, width(timings_[c]), true);
    next += width(timings_[c]);
  }
}

}  // namespace shoal
