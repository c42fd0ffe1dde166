#include "model/forecast/forecast_parts.h"

#include <algorithm>
#include <numeric>

#include "base/append.h"
#include "model/core/shapley.h"

namespace shoal {
namespace {

/// The values of one known feature's inputs on an ordinary step.
struct OrdinaryValues {
  Index first_input = 0;
  std::vector<double> values{};
};

/// A category has its commonest value. A number that is often 0 and never less, such as a promotion
/// or a discount, has that unless it means closed. Any other has its mean.
std::vector<OrdinaryValues> ordinary_values(const Schema& schema, const Series& series,
                                            const Effects& effects) {
  std::vector<OrdinaryValues> all;
  Index place = 0;
  Index known = 0;
  for (const Feature& feature : schema.features) {
    const Index first = std::exchange(place, place + feature.inputs());
    if (feature.timing != Timing::known) continue;
    std::vector<double>& values = all.emplace_back(OrdinaryValues{first}).values;
    for (Index input = first; input < place; ++input, ++known) {
      std::vector<double> seen(series.inputs[input].begin(),
                               series.inputs[input].begin() + series.history);
      std::erase_if(seen, [](double value) { return std::isnan(value); });
      const double mean = std::reduce(seen.begin(), seen.end()) / static_cast<double>(seen.size());
      const bool starts_at_zero =
          10 * std::ranges::count(seen, 0) > std::ssize(seen) && std::ranges::min(seen) == 0;
      const double closes_at = effects.inputs.empty() ? NAN : effects.inputs[known].closes_at;
      values.push_back(feature.kind == FeatureKind::category ? mean
                       : !std::isnan(closes_at)              ? 1 - closes_at
                       : starts_at_zero                      ? 0
                                                             : mean);
    }
    if (feature.kind != FeatureKind::category || values.empty()) continue;
    const Index commonest = std::ranges::max_element(values) - values.begin();
    std::ranges::fill(values, 0);
    values[commonest] = 1;
  }
  return all;
}

/// The change in a step, from those over a season of the latest values, less what chance could
/// give.
double recent_slope(std::span<const double> values, Index season) {
  const Index count = std::min(std::ssize(values) - season, std::max<Index>(12, 2 * season));
  if (count < 2) return 0;
  double sum = 0;
  double squares = 0;
  for (Index i = std::ssize(values) - count; i < std::ssize(values); ++i) {
    sum += values[i] - values[i - season];
    squares += std::pow(values[i] - values[i - season], 2);
  }
  constexpr double kChance = 3;  // A squared t statistic.
  const double noise = squares - sum * sum / static_cast<double>(count);
  return sum == 0 ? 0
                  : std::max(0.0, 1 - kChance * noise / (sum * sum)) * sum /
                        static_cast<double>(count * season);
}

/// For each of the last `count` values, the mean over the season around it. It takes earlier values
/// only to make up one season. Near the ends it is the outermost season's, moved along the slope.
std::vector<double> moving_means(std::span<const double> values, Index season, Index count) {
  const Index size = std::ssize(values);
  season = std::min(season, size);
  const double slope = recent_slope(values, season);
  std::vector<double> sums(size + 1);
  std::partial_sum(values.begin(), values.end(), sums.begin() + 1);
  std::vector<double> means;
  for (Index i = size - count; i < size; ++i) {
    const Index first = std::clamp(i - season / 2, size - std::max(count, season), size - season);
    const double middle = static_cast<double>(first) + static_cast<double>(season - 1) / 2;
    means.push_back((sums[first + season] - sums[first]) / static_cast<double>(season) +
                    slope * (static_cast<double>(i) - middle));
  }
  return means;
}

/// Of `forecast`, which is what `ordinary` gives for its steps ahead.
std::vector<double> levels_of(const Forecaster& ordinary, const Effects& effects,
                              std::span<const double> forecast) {
  const TargetHistory& past = ordinary.past();
  const std::vector<Index>& ahead = past.series().ahead;
  const AdjustedSeries* adjusted = ordinary.adjusted();
  const Index origin = ordinary.own_end();
  const Index season = past.season();
  const Index first = std::max(past.start(), origin - 3 * season - 12);
  const double usual = adjusted != nullptr ? adjusted->mean_cycle_effect(origin) : 0;
  std::vector<double> values;
  for (Index step = first; step < origin; ++step) {
    values.push_back(adjusted != nullptr
                         ? effects.apply(adjusted->history(origin)[step - past.start()],
                                         adjusted->input_effect(ahead.back()) + usual)
                         : past[step]);
  }
  values.resize(ahead.back() + 1 - first, NAN);
  std::vector<TimeAhead> wanted;
  wanted.reserve(ahead.size());
  for (const Index step : ahead) wanted.push_back({past.series().ticks[step], origin});
  const std::vector<double> by_cycles =
      adjusted != nullptr ? adjusted->cycle_effects(wanted) : std::vector<double>(ahead.size());
  for (std::size_t h = 0; h < ahead.size(); ++h)
    values[ahead[h] - first] = effects.apply(forecast[h], usual - by_cycles[h]);
  // A step that is not forecast takes a season later or earlier, or else the next step.
  for (Index i = std::ssize(values) - 2; i >= 0; --i) {
    for (const Index other : {i + season, i - season, i + 1}) {
      if (std::isnan(values[i]) && other >= 0 && other < std::ssize(values))
        values[i] = values[other];
    }
  }
  const std::vector<double> means = moving_means(values, season, ahead.back() + 1 - ahead.front());
  std::vector<double> levels;
  for (const Index step : ahead) {
    const double mean = means[step - ahead.front()];
    levels.push_back(past.was_negative(origin) ? mean : std::max(mean, 0.0));
  }
  return levels;
}

}  // namespace

std::vector<std::string> forecast_part_names(const Schema& schema) {
  std::vector<std::string> names{"level", "season", "events"};
  for (const Feature& feature : schema.features) {
    if (feature.timing == Timing::known) names.push_back(feature.name);
  }
  return names;
}

std::vector<double> forecast_parts(Device& device, const TrainedModel& model,
                                   const TargetHistory& past, const Ensemble& own,
                                   const SeriesTarget& target, const ForecastRequest& request) {
  const Series& given = past.series();
  const Index horizon = std::ssize(given.ahead);
  const std::vector<OrdinaryValues> ordinary = ordinary_values(model.schema, given, target.effects);
  // The places among the events and the known features of those that are not ordinary throughout.
  std::vector<Index> causes;
  if (model.schema.events) causes.push_back(0);
  for (Index i = 0; i < std::ssize(ordinary); ++i) {
    const auto& [first, values] = ordinary[i];
    const auto differs = [&, first = first, &values = values](Index step) {
      return !std::ranges::equal(values, std::span(given.inputs).subspan(first, values.size()), {},
                                 {}, [&](const std::vector<double>& input) { return input[step]; });
    };
    if (std::ranges::any_of(given.ahead, differs)) causes.push_back(1 + i);
  }

  std::vector<double> levels;
  const auto forecast_with = [&](const std::vector<bool>& present) {
    Series series = given;
    SeriesTarget trained = target;
    for (std::size_t i = 0; i < causes.size(); ++i) {
      if (present[i]) continue;
      if (causes[i] == 0) {
        trained.effects.events.end = given.ahead.front();
        continue;
      }
      Index input = ordinary[causes[i] - 1].first_input;
      for (const double value : ordinary[causes[i] - 1].values)
        std::ranges::fill(std::span(series.inputs[input++]).subspan(given.ahead.front()), value);
    }
    const TargetHistory history = model.history(series, past.target());
    const Forecaster forecaster = model.forecaster(device, history, own, trained, request);
    std::vector<double> forecast = forecaster.forecast_ahead();
    if (std::ranges::count(present, true) == 0)
      levels = levels_of(forecaster, trained.effects, forecast);
    return forecast;
  };
  constexpr Index kForecasts = 16;
  const auto found = shapley_parts(std::ssize(causes), kForecasts, forecast_with);

  std::vector<double> parts = levels;
  for (Index h = 0; h < horizon; ++h) parts.push_back(found.front()[h] - levels[h]);
  parts.resize((3 + ordinary.size()) * horizon);
  for (std::size_t i = 0; i < causes.size(); ++i)
    std::ranges::copy(found[1 + i], parts.begin() + (2 + causes[i]) * horizon);
  return parts;
}

}  // namespace shoal
