#include "data/series/step_encoder.h"

#include <algorithm>

namespace shoal {

std::vector<Index> known_leads(Index horizon) {
  // The steps before have shown the values in between.
  constexpr Index kMostLeads = 8;
  std::vector<Index> leads;
  for (Index lead = horizon; lead > 0; lead -= ceil_div(horizon, kMostLeads)) leads.push_back(lead);
  return leads;
}

StepEncoder::StepEncoder(const Schema& schema, const SeriesTransform& transform)
    : season_(transform.season),
      waves_(2 * std::ssize(transform.periods)),
      timings_(channel_timings(schema)),
      leads_(known_leads(schema.horizon)),
      inputs_(own_inputs() + waves_) {
  for (const Timing timing : timings_) inputs_ += width(timing);
}

void StepEncoder::frame(const ScaledSeries& scaled, Index step, const WindowScale& gauge,
                        float* record) const {
  if (step < 0) {
    std::fill_n(record, inputs_, 0.0F);
    return;
  }
  // A layer with no bound on its outputs would carry an outlier through all later steps.
  const auto tame = [](float value) { return std::clamp(value, -8.0F, 8.0F); };
  const float* const now = scaled.values.data() + step;
  const auto change = [&](Index lag) {
    return step < lag ? 0 : tame((now[0] - now[-lag]) * 0.5F / gauge.gain);
  };
  record[kValue] = tame((*now - gauge.center) / gauge.size);
  record[kChange] = change(1);
  record[kLevel] = scaled.steady ? tame(*now / scaled.deviation) : 0;
  record[kGain] = (gauge.gain - 1) / (gauge.gain + 1);
  record[kHole] = scaled.holes[step] ? 1 : 0;
  if (season_ > 1) record[kSeasonChange] = change(season_);

  float* out = record + own_inputs();
  for (std::size_t c = 0; c < timings_.size(); ++c) {
    const float* const channel = scaled.channels[c].data() + step;
    *out++ = timings_[c] == Timing::fixed ? *channel / 2 : *channel;
    if (timings_[c] != Timing::known) continue;
    for (const Index lead : leads_) *out++ = channel[lead];
  }
  std::copy_n(scaled.waves.data() + step * waves_, waves_, out);
}

void StepEncoder::mark_live(const ScaledSeries& scaled, Index end, std::vector<bool>& live) const {
  live.resize(inputs_);
  for (Index i = 0; i < own_inputs(); ++i) {
    if (i == kHole ? std::count(scaled.holes.begin(), scaled.holes.begin() + end, true) > 0
                   : i != kLevel || scaled.steady)
      live[i] = true;
  }
  auto next = live.begin() + own_inputs();
  for (std::size_t c = 0; c < timings_.size(); next += width(timings_[c++])) {
    if (scaled.varies(c)) std::fill_n(next, width(timings_[c]), true);
  }
  std::fill_n(next, waves_, true);
}

}  // namespace shoal
