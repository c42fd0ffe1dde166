#include "data/series/plain_forecasts.h"

#include <algorithm>
#include <cmath>

#include "base/vector_math.h"

namespace shoal {
namespace {

float least_squares_slope(std::span<const float> values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  double at = -(count - 1) / 2;
  for (const float value : values) sum += value * at++;
  return count > 1 ? static_cast<float>(12 * sum / (count * (count * count - 1))) : 0;
}

}  // namespace

/// Each value stays within its neighbours in time and in the season, give or take four times a
/// change that is larger than nine in ten.
void PlainForecasts::clip_spikes(std::span<const double> history) {
  const Index count = std::ssize(history);
  clipped_.assign(history.begin(), history.end());
  scratch_.clear();
  for (Index i = 1; i < count; ++i) {
    if (history[i] != history[i - 1]) scratch_.push_back(std::abs(history[i] - history[i - 1]));
  }
  if (std::ssize(scratch_) < kLeastChanges) return;
  const auto large = scratch_.end() - 3 - std::ssize(scratch_) / 10;
  std::nth_element(scratch_.begin(), large, scratch_.end());
  const double room = kSpikeRoom * *large;
  for (Index i = 0; i < count; ++i) {
    if (std::abs(history[i] - history[i > 0 ? i - 1 : 1]) <= room) continue;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Index near : {i - season, i - 1, i + 1, i + season}) {
      if (near < 0 || near >= count) continue;
      least = std::min(least, history[near]);
      most = std::max(most, history[near]);
    }
    clipped_[i] = std::clamp(history[i], least - room, most + room);
  }
}

/// The index is a weighted mean, for each place in the season, of the distance from the mean of the
/// cycle around it. Near the ends, where no cycle is centred, the mean follows the overall trend
/// and counts for a quarter.
void PlainForecasts::adjust(Index view) {
  std::vector<float>& own = views[view];
  std::vector<float>& index = indices_[view];
  const Index count = std::ssize(own);
  index.clear();
  if (season == 1 || count <= season || kCycleDecays[view] == 0) return;
  const Index last = count - season;
  const auto cycle = static_cast<double>(season);
  // The sums of the first so many values, then each place's weighted sum and weight.
  scratch_.assign(count + 1 + 2 * season, 0);
  for (Index i = 0; i < count; ++i) scratch_[i + 1] = scratch_[i] + own[i];
  const auto mean_from = [&](Index first) {
    return (scratch_[first + season] - scratch_[first]) * (1 / cycle);
  };
  const double slope =
      (mean_from(last) - mean_from(0)) / static_cast<double>(std::max(last, season));
  double* const sums = &scratch_[count + 1];
  double* const weights = sums + season;
  double cycle_weight = 1;
  for (Index start = last; start > -season; start -= season, cycle_weight *= kCycleDecays[view]) {
    for (Index i = std::max<Index>(start, 0); i < start + season; ++i) {
      const Index centred = i - season / 2;
      const Index first = std::clamp<Index>(centred, 0, last);
      const auto beyond = static_cast<double>(centred - first);
      const double weight = beyond == 0 ? cycle_weight : cycle_weight * kEdgeWeight;
      sums[i - start] += weight * (own[i] - mean_from(first) - beyond * slope);
      weights[i - start] += weight;
    }
  }
  double mean = 0;
  for (Index place = 0; place < season; ++place) mean += (sums[place] /= weights[place]) / cycle;
  for (Index place = 0; place < season; ++place)
    index.push_back(static_cast<float>(sums[place] - mean));
  for (Index start = last; start > -season; start -= season) {
    for (Index i = std::max<Index>(start, 0); i < start + season; ++i) own[i] -= index[i - start];
  }
}

void PlainForecasts::read(std::span<const double> history, Index cycle) {
  season = cycle;
  clip_spikes(history.last(std::min<Index>(context(season), std::ssize(history))));
  const Index count = std::ssize(clipped_);
  // A float would lose the changes of a series that lies far from zero.
  const auto [least, most] = std::ranges::minmax(clipped_);
  const double reach = kFarthestZero * (most - least);
  base = reach > 0 ? std::clamp(0.0, least - reach, most + reach) : 0;
  size = 0;
  for (const double value : clipped_) size += std::abs(value - base);
  size /= static_cast<double>(count);
  const double per_size = size > 1e-300 ? 1 / size : 0;
  const auto scaled = [&](double value) { return static_cast<float>((value - base) * per_size); };
  values.resize(count);
  std::ranges::transform(clipped_, values.begin(), scaled);
  low = scaled(least);
  high = scaled(most);
  shift = kLogShift - std::min(low, 0.0F);
  most_log_ = std::log(high + shift) + kLogRoom;

  views[0] = views[1] = views[2] = values;
  for (float& value : views[2]) value += shift;
  take_logs(views[2]);
  views[3] = views[2];
  std::array<const float*, Smoothers::kViews> starts{};
  for (Index view = 0; view < Smoothers::kViews; ++view) {
    adjust(view);
    starts[view] = views[view].data();
    const float slope = least_squares_slope(views[view]);
    for (Index i = 0; i < Smoothers::kEach; ++i)
      smoothers.trends[view * Smoothers::kEach + i] = Smoothers::kDampings[i] > 0 ? slope : 0;
  }
  smoothers.run(starts, count);
}

PlainForecasts::SamePhase PlainForecasts::same_phase(Index ahead) const {
  SamePhase same;
  Index step = std::ssize(values) - season + ahead % season;
  const float latest = step >= 0 ? values[step] : values.back();
  for (float& value : same) {
    value = step >= 0 ? values[step] : latest;
    step -= season;
  }
  return same;
}

void PlainForecasts::forecast(Index ahead, std::span<float, kCount> forecasts) const {
  const auto steps = static_cast<float>(ahead + 1);
  std::array<float, Smoothers::kEach> reach{};
  for (Index i = 0; i < Smoothers::kEach; ++i) {
    const float damping = Smoothers::kDampings[i];
    if (damping > 0)
      reach[i] = damping == 1 ? steps : damping * (1 - std::pow(damping, steps)) / (1 - damping);
  }
  for (Index view = 0; view < Smoothers::kViews; ++view) {
    const float index = indices_[view].empty() ? 0 : indices_[view][ahead % season];
    for (Index i = 0, at = view * Smoothers::kEach; i < Smoothers::kEach; ++i, ++at)
      forecasts[at] = smoothers.levels[at] + smoothers.trends[at] * reach[i] + index;
  }
  const auto logs = forecasts.first<Smoothers::kCount>().subspan(kFirstLogView * Smoothers::kEach);
  for (float& value : logs) value = std::clamp(value, kLeastLog, most_log_);
  take_exps(logs);
  for (float& value : logs) value -= shift;

  const SamePhase same = same_phase(ahead);
  forecasts[Smoothers::kCount] = same[0];
  forecasts[Smoothers::kCount + 1] = median_of_few(std::span(same).first(3));
  forecasts[Smoothers::kCount + 2] = median_of_few(same);
  if (low < 0) return;
  for (float& value : forecasts) value = std::max(value, 0.0F);
}

}  // namespace shoal
