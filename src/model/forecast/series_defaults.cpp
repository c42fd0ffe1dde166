#include "model/forecast/series_defaults.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/series/mean_of.h"

namespace shoal {
namespace {

/// Many zeros, at no steady place in the season.
bool is_intermittent(const TargetHistory& past, Index end) {
  const Index lag = past.season();
  const auto count = static_cast<double>(end - past.start());
  double zeros = 0;
  double mean = 0;
  for (Index step = past.start(); step < end; ++step) {
    zeros += past[step] == 0 ? 1 : 0;
    mean += past[step] / count;
  }
  double around_mean = 0;
  double around_naive = 0;
  for (Index step = past.start() + lag; step < end; ++step) {
    around_mean += std::pow(past[step] - mean, 2);
    around_naive += std::pow(past[step] - past[step - lag], 2);
  }
  return !past.was_negative(end) && zeros > 0.25 * count && around_mean < around_naive;
}

/// For rows that are taken in order. A gradient ends with its batch, so that is long.
Index ordered_batch(const TrainConfig& method, Index windows) {
  const Index rows =
      std::max(std::clamp<Index>(windows / 32, 1024, 4096), 4 * method.memory.value_or(0));
  return round_up(rows, std::max<Index>(1, method.optim.bptt));
}

/// In an ordered run, only whole passes: an epoch that ended early would never reach the last rows.
Index ordered_passes(Role role, Index pass) {
  const Index steps = std::clamp<Index>(12 * pass, role == Role::own ? 300 : 600, 4800);
  return std::clamp<Index>(steps / pass, 2, 60);
}

}  // namespace

bool is_long(Index steps, Index horizon) {
  return steps >= std::max<Index>(500, 8 * horizon);
}

std::vector<double> choose_periods(const Calendar& calendar, Index steps) {
  constexpr double kYear = 365.2425;
  constexpr std::array<std::pair<double, int>, 4> kCycles{
      {{1, 2}, {7, 3}, {kYear / 12, 1}, {kYear, 2}}};
  const double step = calendar.step_ticks() / kTicksPerDay;
  std::vector<double> periods;
  for (const auto& [cycle, tones] : kCycles) {
    for (int tone = 1; tone <= tones && step * static_cast<double>(steps) >= 2 * cycle; ++tone) {
      if (cycle / tone >= 2 * step) periods.push_back(cycle / tone);
    }
  }
  return periods;
}

SeriesTraits::SeriesTraits(const TargetHistory& past, Index end) {
  if (past.is_constant(end)) return;
  series = 1;
  negative = past.was_negative(end) ? 1 : 0;
  intermittent = is_intermittent(past, end) ? 1 : 0;
  double mean_log = 0;
  for (Index step = past.start(); step < end; ++step) {
    if (past[step] <= 0) return;
    mean_log += std::log(past[step]) / static_cast<double>(end - past.start());
  }
  positive = 1;
  const double plain = past.mean_change({}, past.season(), 0, end);
  const double logged = past.mean_change({Transform::log}, past.season(), 0, end);
  // A near tie goes to the logarithm, which also suits a series that grows.
  if (plain > 0 && logged > 0) log_gain = std::log(plain / logged) - mean_log + 0.05;
}

SeriesTraits& SeriesTraits::operator+=(const SeriesTraits& other) {
  series += other.series;
  positive += other.positive;
  negative += other.negative;
  intermittent += other.intermittent;
  log_gain += other.log_gain;
  return *this;
}

SeriesTransform choose_transform(const Schema& schema, Index target, const SeriesTraits& traits,
                                 Index steps, const Calendar& calendar, std::optional<Loss> loss,
                                 Index season) {
  const Target& own = schema.targets[target];
  SeriesTransform transform{.season = season};
  const bool untouched = own.transform.value_or(Transform::none) == Transform::none;
  transform.counts =
      loss ? has_log_link(*loss)
           : untouched && traits.negative == 0 && 2 * traits.intermittent > traits.series;
  // Undoing a logarithm keeps a median, but not a mean.
  const bool logs = !transform.counts && loss != Loss::mse && traits.negative == 0 &&
                    10 * traits.positive >= 9 * traits.series && traits.log_gain > 0;
  transform.transform = own.transform.value_or(logs ? Transform::log : Transform::none);
  if (schema.clock->dated()) transform.periods = choose_periods(calendar, steps);
  return transform;
}

std::vector<WindowSpec> choose_windows(Role role, bool several, const Schema& schema, Index season,
                                       Index steps, std::optional<Index> lags,
                                       std::span<const LayerSpec> hidden) {
  constexpr Index kMostLags = 512;
  const Index unit = season > 1 ? season : std::max<Index>(3, ceil_div(2 * schema.horizon, 7));
  // The same for a short series, so that layers which suit one series suit all.
  const Index layer_steps = schema.all_lags ? 1
                            : std::ranges::any_of(hidden, goes_along_steps)
                                ? lags.value_or(std::clamp<Index>(season, 24, 64))
                                : 0;
  std::vector<WindowSpec> forms;
  for (const Index units : {7, 8, 14}) {
    const Index usual =
        std::max(2 * season, std::min({units * unit, steps / 2, kMostLags}) / season * season);
    const Index own = lags.value_or(usual);
    const Index others = schema.all_lags ? 1 : std::min(own, std::max<Index>(season, 12));
    for (const bool window_scaled : {role == Role::own, role != Role::own}) {
      forms.push_back({own, lags.value_or(others), Anchor::last_season, window_scaled,
                       role == Role::own ? 0.4F : 1, layer_steps, schema.reach()});
      if (!several) return forms;
    }
  }
  return forms;
}

Anchor choose_anchor(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec,
                     const TrainSet& set) {
  constexpr Index kMostWindows = 2000;
  if (transform.counts) return Anchor::mean;
  const Origins chosen = Origins::spread(0, std::ssize(set.series), kMostWindows / 10);
  const Index each = std::min(kMostWindows / chosen.count, 50 + 1000 / schema.horizon);
  std::array<double, kAnchors> errors{};
  std::vector<float> all_ahead(kAnchors * schema.horizon);
  for (Index place = 0; place < chosen.count; ++place) {
    const ScaledSeries& scaled = set.series[chosen[place]];
    const Index end = set.ends[chosen[place]];
    const Origins origins = Origins::spread(spec.least_steps(transform.season), end, each);
    for (Index i = 0; i < origins.count; ++i) {
      const auto window =
          std::span(scaled.values).first(origins[i]).last(std::min(spec.lags, origins[i]));
      write_all_anchors(window, transform.season, all_ahead);
      const float* const truths = &scaled.truths[origins[i]];
      const Index seen = std::min(schema.horizon, end - origins[i]);
      for (int anchor = 0; anchor < kAnchors; ++anchor) {
        const float* const ahead = &all_ahead[anchor * schema.horizon];
        errors[anchor] += static_cast<double>(seen) * mean_of(seen, [&](Index h) {
                            const float error = std::abs(truths[h] - ahead[h]);
                            return error >= 0 ? error : 0;
                          });
      }
    }
  }
  // A random walk can seem to return to its mean.
  const bool steady = std::ranges::all_of(set.series, &ScaledSeries::steady);
  for (const Anchor anchor : {Anchor::series_mean, Anchor::reverting}) {
    if (!steady) errors[static_cast<int>(anchor)] = HUGE_VAL;
  }
  return static_cast<Anchor>(std::ranges::min_element(errors) - errors.begin());
}

std::vector<LayerSpec> usual_layers(Role role) {
  return role == Role::own ? std::vector<LayerSpec>{{32}} : std::vector<LayerSpec>{{128}, {128}};
}

Index usual_memory(const WindowSpec& spec) {
  return spec.reach == Reach::series ? spec.lags : 0;
}

OptimizerConfig series_optimizer(const TrainConfig& method, const Architecture& arch, Role role,
                                 Index windows, bool catching_up) {
  const bool own = role == Role::own;
  OptimizerConfig optim = method.optimizer_for(arch, windows);
  const auto shorten = [&](Index count) { return catching_up ? ceil_div(count, 2) : count; };
  if (!takes_batches(optim.optimizer)) {
    optim.epochs = shorten(method.epochs.value_or(is_population(optim.optimizer) ? 100 : 30));
    return optim;
  }
  const bool in_order = arch.reach == Reach::series;
  const Index usual_batch = own ? 64 : 256;
  optim.batch = method.batch.value_or(in_order ? ordered_batch(method, windows) : usual_batch);
  const Index pass = optim.steps_per_epoch(windows);
  const Index usual = in_order
                          ? pass * ordered_passes(role, pass)
                          : std::min(30 * pass, std::clamp<Index>(6 * pass, own ? 300 : 500, 4800));
  const Index steps = method.epochs ? *method.epochs * pass : usual;
  if (method.epochs || in_order) {
    optim.epochs = shorten(steps / pass);
  } else {
    // Short epochs keep to the steps, and give the learning curve its points.
    optim.epoch_steps = std::min(pass, ceil_div(shorten(steps), 20));
    optim.epochs = ceil_div(shorten(steps), optim.epoch_steps);
  }
  if (optim.optimizer == Optimizer::adam) {
    const float few = std::min(1.0F, std::sqrt(static_cast<float>(windows) / 1000));
    optim.rate = method.rate.value_or((own ? 0.007F : 0.003F) * few);
    optim.weight_decay = method.weight_decay.value_or(
        own ? std::min(0.5F, 150 / static_cast<float>(steps + 1)) : 0.1F);
    // A memory lies in the gates' biases, which decay would shorten again.
    if (method.memory) optim.weight_decay = method.weight_decay.value_or(0);
  }
  if (catching_up && own) optim.rate /= 2;
  return optim;
}

}  // namespace shoal
