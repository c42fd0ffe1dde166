#include "series/form.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shoal {
namespace {

/// The mean of term(0) .. term(count-1), in sums that fill a vector; 0 if there are none.
template <class Term>
float mean_of(Index count, const Term& term) {
  std::array<float, 8> sums{};
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    for (Index lane = 0; lane < 8; ++lane) sums[lane] += term(i + lane);
  }
  float sum =
      ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; i < count; ++i) sum += term(i);
  return count > 0 ? sum / static_cast<float>(count) : 0;
}

float mean_of(const float* values, Index count) {
  return mean_of(count, [values](Index i) { return values[i]; });
}

}  // namespace

Framer::Framer(const Schema& schema, const View& view, const Form& form)
    : form_(form),
      season_(view.season),
      horizon_(schema.horizon),
      counts_(view.counts),
      changes_(counts_ ? 0 : std::min(2 * season_, form.lags - season_)),
      timings_(channel_timings(schema, view)),
      inputs_(form.lags + changes_) {
  for (const Timing timing : timings_) inputs_ += width(timing);
}

Index Framer::width(Timing timing) const {
  return timing == Timing::fixed ? 1 : form_.input_lags + (timing == Timing::known ? horizon_ : 0);
}

void Framer::write_anchors(const float* window, Index known, float* anchors) const {
  const Index lags = form_.lags;
  const float* last = window + lags - season_;
  const Index first_season = std::min(season_, horizon_);
  std::copy_n(last, first_season, anchors);
  const auto raise = [&](float by) {
    for (Index h = 0; h < first_season; ++h) anchors[h] += by;
  };
  float rise = 0;
  switch (form_.anchor) {
    case Anchor::last_season:
      break;
    case Anchor::last_value:
      std::fill_n(anchors, first_season, window[lags - 1]);
      break;
    case Anchor::shifted_season:
      if (known > season_) raise(window[lags - 1] - last[-1]);
      break;
    case Anchor::profile:
    case Anchor::mean_season: {
      const Index seasons = std::max<Index>(1, known / season_);
      for (Index back = 1; back < seasons; ++back) {
        for (Index h = 0; h < first_season; ++h) anchors[h] += last[h - back * season_];
      }
      for (Index h = 0; h < first_season; ++h) anchors[h] /= static_cast<float>(seasons);
      if (form_.anchor == Anchor::profile)
        raise(mean_of(last, season_) -
              mean_of(window + lags - seasons * season_, seasons * season_));
      break;
    }
    case Anchor::mean:
      std::fill_n(anchors, first_season, mean_of(window + lags - known, known));
      break;
    case Anchor::drift:
      rise = mean_of(known - season_, [&, from = window + lags - known](Index i) {
        return from[i + season_] - from[i];
      });
      raise(rise);
      break;
  }
  for (Index h = season_; h < horizon_; ++h) anchors[h] = anchors[h - season_] + rise;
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
    write_anchors(window, known, record + inputs_);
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
  write_channels(signal, origin, counts_ ? 1 : 1 / gain, changes + changes_);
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
  for (std::size_t c = 0; c < timings_.size(); ++c) {
    if (std::ranges::any_of(signal.channels[c], [](float value) { return value != 0; }))
      std::fill_n(next, width(timings_[c]), true);
    next += width(timings_[c]);
  }
}

}  // namespace shoal
