#include "model/forecast/series_score.h"

#include <cmath>

namespace shoal {

namespace {

/// Adds the forecast of one step, which was made at `origin`. The limits are NaN with no interval.
void add_point(const TargetHistory& past, Index origin, Index step, double value,
               std::array<double, 2> limits, SeriesScore& trial) {
  const double truth = past.truth(step);
  const double weight = past.series().weight(step);
  if (std::isnan(truth) || weight == 0) return;
  ++trial.points;
  trial.weight += weight;
  trial.volume += weight * std::abs(truth);
  const std::array forecasts{value, past.naive(origin), past.seasonal_naive(origin, step - origin)};
  for (int rival = 0; rival < kForecastSources; ++rival) {
    const double error = forecasts[rival] - truth;
    SeriesScore::Errors& errors = trial.errors[rival];
    errors.absolute += weight * std::abs(error);
    errors.squared += weight * error * error;
    errors.signed_sum += weight * error;
    if (error != 0)
      errors.symmetric +=
          weight * 200 * std::abs(error) / (std::abs(truth) + std::abs(forecasts[rival]));
  }
  if (std::isnan(limits[0])) return;
  trial.banded += weight;
  trial.covered += limits[0] <= truth && truth <= limits[1] ? weight : 0;
}

/// Of step `h`, from all the lower limits and then all the upper ones.
std::array<double, 2> limits_at(std::span<const double> limits, Index h) {
  if (limits.empty()) return {NAN, NAN};
  return {limits[h], limits[limits.size() / 2 + h]};
}

void finish_trial(const Forecaster& forecaster, double scale, SeriesScore& trial) {
  trial.by_squares = forecaster.aims_at_mean();
  const auto loss =
      trial.by_squares ? &SeriesScore::Errors::scaled_squared : &SeriesScore::Errors::scaled;
  for (SeriesScore::Errors& errors : trial.errors) {
    errors.scaled = errors.absolute / scale;
    errors.scaled_squared = errors.squared / scale / scale;
    errors.lead = errors.*loss - trial.errors[kModel].*loss;
    errors.lead_squared = errors.lead * errors.lead;
  }
}

}  // namespace

SeriesScore& SeriesScore::operator+=(const SeriesScore& other) {
  if (other.points > 0) by_squares = other.by_squares;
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

SeriesScore score_forecasts(const Forecaster& forecaster, Origins origins, Index trained_until,
                            const Band* band) {
  SeriesScore total;
  if (origins.count == 0) return total;
  const TargetHistory& past = forecaster.past();
  const double scale = past.error_scale(trained_until);
  // Forecasts less than a horizon apart share their surprises, so they count as one trial.
  SeriesScore trial;
  const auto end_trial = [&] {
    finish_trial(forecaster, scale, trial);
    total += std::exchange(trial, {});
  };
  Index trial_end = origins.first + forecaster.horizon();
  forecaster.for_each(origins, [&](Index origin, std::span<const double> values) {
    if (origin >= trial_end) {
      end_trial();
      trial_end = origin + forecaster.horizon();
    }
    const auto limits = band != nullptr
                            ? band->spread.quantiles(forecaster, origin, values, band->levels)
                            : std::vector<double>();
    for (Index h = 0; h < forecaster.horizon(); ++h)
      add_point(past, origin, origin + h, values[h], limits_at(limits, h), trial);
  });
  end_trial();
  total.horizons = 1 + static_cast<double>(origins[origins.count - 1] - origins.first) /
                           static_cast<double>(forecaster.horizon());
  return total;
}

SeriesScore score_ahead(const Forecaster& forecaster, std::span<const double> values,
                        std::span<const double> limits) {
  const TargetHistory& past = forecaster.past();
  const Series& series = past.series();
  SeriesScore trial{.horizons = 1};
  for (Index h = 0; h < forecaster.horizon(); ++h)
    add_point(past, series.history, series.ahead[h], values[h], limits_at(limits, h), trial);
  finish_trial(forecaster, past.error_scale(series.history), trial);
  return trial;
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
  if (losses_[rival] > least) return losses_[kModel] / losses_[rival];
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
