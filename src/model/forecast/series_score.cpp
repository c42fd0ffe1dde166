#include "model/forecast/series_score.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {

SeriesScore& SeriesScore::operator+=(const SeriesScore& other) {
  if (other.points > 0) {
    by_squares = other.by_squares;
    sources = points > 0 ? std::min(sources, other.sources) : other.sources;
  }
  points += other.points;
  horizons += other.horizons;
  weight += other.weight;
  volume += other.volume;
  banded += other.banded;
  covered += other.covered;
  for (int rival = 0; rival < kForecastSources; ++rival) {
    for (const auto sum :
         {&Errors::absolute, &Errors::squared, &Errors::signed_sum, &Errors::symmetric,
          &Errors::scaled, &Errors::scaled_squared, &Errors::lead, &Errors::lead_squared}) {
      errors[rival].*sum += other.errors[rival].*sum;
    }
  }
  return *this;
}

Origins scored_origins(const Forecaster& forecaster, Index first) {
  const Index end = forecaster.past().series().history;
  return {first, first < end ? std::max<Index>(1, end - forecaster.horizon() + 1 - first) : 0};
}

Scorer::Scorer(const Forecaster& forecaster, Index trained_until)
    : forecaster_(forecaster), scale_(forecaster.past().error_scale(trained_until)) {}

void Scorer::add(Index origin, std::span<const double> values) {
  std::vector<Index> steps(forecaster_.horizon());
  std::iota(steps.begin(), steps.end(), origin);
  add(origin, steps, values);
}

void Scorer::add(Index origin, std::span<const Index> steps, std::span<const double> values) {
  const TargetHistory& past = forecaster_.past();
  const Index horizon = forecaster_.horizon();
  if (origin >= trial_end_) {
    ended_ = total();
    trial_ = {};
    trial_end_ = origin + horizon;
  }
  const Index new_steps = last_origin_ < 0 ? horizon : std::min(horizon, origin - last_origin_);
  trial_.horizons += static_cast<double>(new_steps) / static_cast<double>(horizon);
  last_origin_ = origin;
  for (Index h = 0; h < horizon; ++h) {
    const double truth = past.truth(steps[h]);
    const double weight = past.series().weight(steps[h]);
    if (std::isnan(truth) || weight == 0) continue;
    ++trial_.points;
    trial_.weight += weight;
    trial_.volume += weight * std::abs(truth);
    const std::array rivals = forecaster_.baselines().at(origin, steps[h] - origin);
    for (int source = 0; source < kForecastSources; ++source) {
      const double value = source == kModel ? values[h] : rivals[source - kNaive];
      const double error = value - truth;
      SeriesScore::Errors& errors = trial_.errors[source];
      errors.absolute += weight * std::abs(error);
      errors.squared += weight * error * error;
      errors.signed_sum += weight * error;
      if (error != 0)
        errors.symmetric += weight * 200 * std::abs(error) / (std::abs(truth) + std::abs(value));
    }
    if (std::ssize(values) == horizon || std::isnan(values[horizon + h])) continue;
    trial_.banded += weight;
    trial_.covered += values[horizon + h] <= truth && truth <= values[2 * horizon + h] ? weight : 0;
  }
}

SeriesScore Scorer::total() const {
  SeriesScore last = trial_;
  last.by_squares = forecaster_.aims_at_mean();
  last.sources = kForecastSources;
  const auto loss =
      last.by_squares ? &SeriesScore::Errors::scaled_squared : &SeriesScore::Errors::scaled;
  for (SeriesScore::Errors& errors : last.errors) {
    errors.scaled = errors.absolute / scale_;
    errors.scaled_squared = errors.squared / scale_ / scale_;
    errors.lead = errors.*loss - last.errors[kModel].*loss;
    errors.lead_squared = errors.lead * errors.lead;
  }
  SeriesScore all = ended_;
  return all += last;
}

SeriesScore score_forecasts(const Forecaster& forecaster, Origins origins, Index trained_until,
                            std::span<const QuantileLevel> band) {
  if (origins.count == 0) return {};
  Scorer scorer(forecaster, trained_until);
  forecaster.for_each(
      origins, forecaster.horizon(), band,
      [&](Index origin, std::span<const double> values) { scorer.add(origin, values); });
  return scorer.total();
}

double Metrics::loss(ForecastSource rival) const {
  if (series_ == 1 || rival >= total_.sources) return metrics(rival)[any_by_squares() ? 1 : 0];
  return losses_[rival] / static_cast<double>(series_);
}

ForecastSource Metrics::baseline() const {
  ForecastSource best = kNaive;
  for (const ForecastSource rival : {kSeasonalNaive, kMean, kMedian}) {
    if (loss(rival) < loss(best)) best = rival;
  }
  return best;
}

void Metrics::add(const SeriesScore& score) {
  if (score.points == 0) return;
  total_ += score;
  ++series_;
  by_squares_ += score.by_squares ? 1 : 0;
  for (int rival = 0; rival < kForecastSources; ++rival) {
    const SeriesScore::Errors& errors = score.errors[rival];
    smapes_[rival] += errors.symmetric / score.weight;
    mases_[rival] += errors.scaled / score.weight;
    losses_[rival] += score.loss(static_cast<ForecastSource>(rival));
  }
}

std::array<double, Metrics::kMetrics.size()> Metrics::metrics(ForecastSource rival) const {
  const SeriesScore::Errors& errors = total_.errors[rival];
  const auto count = static_cast<double>(series_);
  if (rival >= total_.sources) return {NAN, NAN, NAN, NAN, NAN, NAN};
  const double all_zero = series_ == 0 ? std::nan("") : errors.absolute > 0 ? 100 : 0;
  return {errors.absolute / total_.weight,
          std::sqrt(errors.squared / total_.weight),
          total_.volume > 0 ? 100 * errors.absolute / total_.volume : all_zero,
          errors.signed_sum / total_.weight,
          smapes_[rival] / count,
          mases_[rival] / count};
}

double Metrics::ratio(ForecastSource rival) const {
  if (series_ == 0) return std::nan("");
  // Below this, errors are the rounding of a float.
  const double least = 1e-5 * static_cast<double>(series_);
  if (losses_[rival] > least) return loss(kModel) / loss(rival);
  return 1 + (losses_[kModel] > least ? losses_[kModel] / static_cast<double>(series_) : 0);
}

bool Metrics::is_clear() const {
  // Series often move together, which the test of the leads cannot see. So the margin must also be
  // more than one lucky stretch of time would give them all.
  const double least =
      std::max(0.02, 0.25 / std::sqrt(total_.horizons / static_cast<double>(series_)));
  const SeriesScore::Errors& errors = total_.errors[baseline()];
  const double margin = 1 - ratio(baseline());
  return std::abs(margin) > least &&
         std::copysign(1.0, margin) * errors.lead > 2 * std::sqrt(errors.lead_squared);
}

}  // namespace shoal
