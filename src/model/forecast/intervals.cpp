#include "model/forecast/intervals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shoal {
namespace {

constexpr double kGridStep = 0.25;
constexpr double kLowestZ = -2.5;

/// values[at], between its neighbours, and on the end's line beyond them.
double interpolate(std::span<const double> values, double at) {
  if (values.size() == 1) return values.front();
  const auto below =
      static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(values.size() - 2)));
  return values[below] + (at - static_cast<double>(below)) * (values[below + 1] - values[below]);
}

struct Miss {
  Index ahead;
  double error;
};

/// The mean error at each step, made never to fall by pooling neighbours. Steps that no forecast
/// reached widen as a random walk of seasons does.
std::vector<double> rising_widths(std::span<const Miss> misses, Index horizon, Index season) {
  struct Run {
    double sum = 0;
    double count = 0;
    Index end = 0;
  };
  std::vector<Run> steps(horizon);
  for (const Miss& miss : misses)
    steps[miss.ahead] = {steps[miss.ahead].sum + std::abs(miss.error), steps[miss.ahead].count + 1,
                         miss.ahead + 1};
  std::vector<Run> runs;
  for (Run run : steps) {
    if (run.count == 0) continue;
    for (; !runs.empty() && runs.back().sum * run.count > run.sum * runs.back().count;
         runs.pop_back())
      run = {run.sum + runs.back().sum, run.count + runs.back().count, run.end};
    runs.push_back(run);
  }
  std::vector<double> widths;
  for (const Run& run : runs) widths.resize(run.end, run.sum / run.count);
  const auto seasons = [season](Index steps) {
    return static_cast<double>(ceil_div(steps, season));
  };
  const Index reached = std::ssize(widths);
  while (std::ssize(widths) < horizon)
    widths.push_back(widths[reached - 1] *
                     std::sqrt(seasons(std::ssize(widths) + 1) / seasons(reached)));
  return widths;
}

}  // namespace

double Intervals::unit_at(const TargetHistory& past, Index origin) const {
  const Index recent = past.season() + std::max<Index>(2 * past.season(), 20);
  return (unit + past.mean_change(warp, past.season(), origin - recent, origin)) / 2;
}

double Intervals::width_at(const TargetHistory& past, Index ahead) const {
  if (ahead < std::ssize(widths)) return widths[ahead];
  const Index end = past.series().history;
  const Index near = round_up(std::ssize(widths), past.season());
  const Index far = round_up(ahead + 1, past.season());
  const Index seen =
      std::clamp((end - past.start()) / 2 / past.season() * past.season(), near, far);
  const double growth = past.mean_change(warp, seen, 0, end) / past.mean_change(warp, near, 0, end);
  // What the history is too short to show grows as in a random walk.
  return widths.back() * (std::isfinite(growth) ? std::max(growth, 1.0) : 1) *
         std::sqrt(static_cast<double>(far) / static_cast<double>(seen));
}

Intervals Intervals::measure(const WindowForecaster& forecaster) {
  constexpr Index kMostOrigins = 150;
  const TargetHistory& past = forecaster.past();
  const Index end = past.series().history;
  const Index horizon = forecaster.horizon();
  Intervals spread{.warp = forecaster.warp(), .relative = forecaster.counts()};
  spread.unit = past.mean_change(spread.warp, past.season(), 0, end);
  if (spread.unit == 0) spread.unit = 1;

  std::vector<Miss> misses;
  const Index from = std::max(forecaster.first_origin(), end - (20 * horizon + 500));
  // Short horizons give few errors each, so they take more origins.

  const Origins origins = Origins::spread(from, end, kMostOrigins + 2000 / horizon);
  const std::vector<double> values = forecaster.forecast(origins);
  for (Index i = 0; i < origins.count; ++i) {
    const double unit = spread.unit_at(past, origins[i]);
    for (Index h = 0; h < std::min(horizon, end - origins[i]); ++h) {
      const double truth = past.counted_truth(origins[i] + h);
      const double value = values[i * horizon + h];
      const double error = spread.relative
                               ? truth / value - 1
                               : (spread.warp.apply(truth) - spread.warp.apply(value)) / unit;
      if (std::isfinite(error)) misses.push_back({h, error});
    }
  }
  if (misses.empty()) return spread;

  spread.widths =
      spread.relative ? std::vector(horizon, 1.0) : rising_widths(misses, horizon, past.season());
  std::vector<double> errors;
  errors.reserve(misses.size());
  for (const auto& [ahead, error] : misses)
    errors.push_back(spread.widths[ahead] > 0 ? error / spread.widths[ahead] : 0);
  std::ranges::sort(errors);
  // Overlapping forecasts repeat each other. Where that leaves few, the shape leans on a normal
  // one, widened as Student's is.
  const double independent = static_cast<double>(end - from) /
                             (spread.relative ? 1 : std::sqrt(static_cast<double>(horizon)));
  const double doubt = spread.relative && independent >= 20 ? 0 : 10 / (10 + independent);
  const double deviation = std::sqrt(std::numbers::pi / 2) * (1 + 2 / independent);
  for (Index i = 0; i < kGridPoints; ++i) {
    const double z = kLowestZ + kGridStep * static_cast<double>(i);
    const double found =
        interpolate(errors, normal_share(z) * static_cast<double>(errors.size() - 1));
    const double error = (1 - doubt) * found + doubt * deviation * z;
    // A median forecast lies inside every interval. The mean of rare counts need not.
    spread.grid.push_back(spread.relative ? error
                          : z < 0         ? std::min(error, 0.0)
                          : z > 0         ? std::max(error, 0.0)
                                          : 0);
  }
  return spread;
}

std::vector<double> Intervals::quantiles(const WindowForecaster& forecaster, Index origin,
                                         std::span<const double> forecast,
                                         std::span<const QuantileLevel> levels) const {
  std::vector<double> values(levels.size() * forecast.size(), std::nan(""));
  if (grid.empty() || levels.empty()) return values;
  const double size = unit_at(forecaster.past(), origin);
  auto next = values.begin();
  for (const QuantileLevel& level : levels) {
    const double error = interpolate(grid, (level.z - kLowestZ) / kGridStep);
    for (std::size_t h = 0; h < forecast.size(); ++h) {
      const double step = error * widths[h] * size;
      const double value = relative    ? forecast[h] * (1 + error)
                           : step == 0 ? forecast[h]
                                       : warp.undo(warp.apply(forecast[h]) + step);
      *next++ = forecaster.bound(origin, std::clamp(value, -Packed::kLargest, Packed::kLargest));
    }
  }
  return values;
}

std::vector<double> Intervals::quantiles_ahead(const WindowForecaster& forecaster,
                                               std::span<const double> forecast,
                                               std::span<const QuantileLevel> levels) const {
  const Index end = forecaster.own_end();
  Intervals ahead = *this;
  for (std::size_t h = 0; h < widths.size() && !levels.empty(); ++h)
    ahead.widths[h] = width_at(forecaster.past(), forecaster.past().series().ahead[h] - end);
  return ahead.quantiles(forecaster, end, forecast, levels);
}

}  // namespace shoal
