#pragma once

#include "data/series/events.h"
#include "data/series/long_cycles.h"
#include "data/series/target_history.h"
#include "data/table/schema.h"

namespace shoal {

/// How one known input is read.
struct KnownInput {
  double low = 0;  ///< The range that training saw, to which its values are clamped.
  double high = 0;
  double mean = 0;
  double closes_at = NAN;  ///< The value at which the target has always been 0, if there is one.

  [[nodiscard]] bool is_flag() const { return low == 0 && high == 1; }
  /// Its distance from the mean, in ranges.
  [[nodiscard]] double scaled(double value) const {
    return high > low ? (std::clamp(value, low, high) - mean) / (high - low) : 0;
  }
};

/// How much of the departures in earlier cycles comes again.
struct CycleEffect {
  double share = 0;
  double excess_share = 0;  ///< More of the part beyond the threshold, which is less often noise.
  double threshold = 0;

  [[nodiscard]] bool is_none() const { return share == 0 && excess_share == 0; }
  [[nodiscard]] double of(double departure) const {
    return share * departure + excess_share * excess(departure);
  }
  [[nodiscard]] double excess(double departure) const {
    return departure - std::max(-threshold, std::min(departure, threshold));
  }
};

/// What known inputs, events and long cycles do to one series.
///
/// A step's *effect* is a weighted sum of its regressors. It is added to the series' *level*, which
/// is (value + shift) / size, or the logarithm of that.
struct Effects {
  static constexpr std::size_t kPerInput = 3;
  /// The least that a logarithm is taken of.
  static constexpr double kLeastLevel = 0.01;

  bool is_additive = false;
  double shift = 0;
  double size = 1;
  std::vector<KnownInput> inputs{};
  /// For each of the inputs, and then for two more of each. Those of a flag, such as of a holiday,
  /// are its values a step before and a step after. Another input has its square, and 0.
  std::vector<double> by_input{};
  /// Two for each long cycle: for the series' own departures, and for the fleet's.
  std::vector<CycleEffect> by_cycle{};
  EventEffects events{};

  [[nodiscard]] double level(double value) const;
  /// For each step, whether a known input or an event makes the target 0. Empty if none ever does.
  [[nodiscard]] std::vector<bool> closed_steps(const Schema& schema, const Series& series) const;
  /// The value with that effect added.
  [[nodiscard]] double apply(double value, double effect) const {
    apply({&value, 1}, effect);
    return value;
  }
  void apply(std::span<double> values, double effect) const {
    if (effect == 0) return;
    const double factor = is_additive ? 0 : std::expm1(effect);
    for (double& value : values) value += is_additive ? size * effect : (value + shift) * factor;
  }
};

/// The long cycles of a file, and what its series together did in them.
struct FleetCycles {
  std::vector<LongCycle> cycles{};
  std::vector<Tick> times{};        ///< Empty unless enough series share a clock.
  std::vector<float> departures{};  ///< For each cycle, the series' mean at each of those times.
};

/// A series without the effects of its known inputs, events and long cycles, and without holes.
/// Nothing that it gives for an origin depends on a target from there on.
class AdjustedSeries {
 public:
  /// A hole moves as so many steps before it, or before its run of holes, have moved.
  static constexpr Index kStepsForDrift = 3;

  /// The arguments must outlive it.
  AdjustedSeries(const Schema& schema, const TargetHistory& past, const Effects& effects,
                 const FleetCycles& fleet);

  /// From the first value to the last before `origin`.
  [[nodiscard]] std::span<const double> history(Index origin) const {
    return std::span(values_).first(origin).subspan(past_.start());
  }
  /// Whether a known input or an event says that the target is 0.
  [[nodiscard]] bool is_closed(Index step) const { return !closed_.empty() && closed_[step]; }
  /// The regressors that go with Effects::by_input. A missing value is carried over from before.
  [[nodiscard]] std::span<const std::vector<double>> inputs() const { return inputs_; }
  /// The level without the inputs' and events' effects, by step; NaN where it is unknown or closed.
  [[nodiscard]] std::span<const double> levels() const { return levels_; }
  [[nodiscard]] std::span<const float> departures(Index cycle) const { return departures_[cycle]; }

  [[nodiscard]] double input_effect(Index step) const;
  [[nodiscard]] double event_effect(Index step) const {
    return by_events_.empty() ? 0 : by_events_[step];
  }
  /// The regressor that goes with Effects::by_cycle[place], for each step before `end` as it was
  /// known at that step.
  [[nodiscard]] std::vector<double> cycle_regressors(Index place, Index end) const;
  /// The effect of the long cycles at each of those times.
  [[nodiscard]] std::vector<double> cycle_effects(std::span<const TimeAhead> wanted) const;
  /// Its mean over the longest cycle from there on.
  [[nodiscard]] double mean_cycle_effect(Index origin) const;

 private:
  /// The regressor that goes with Effects::by_cycle[place].
  [[nodiscard]] std::vector<double> regressor(Index place, std::span<const TimeAhead> wanted) const;
  void read_inputs(const Schema& schema);
  void find_departures();
  void fill_holes();

  const TargetHistory& past_;
  const Effects& effects_;
  const FleetCycles& fleet_;
  std::vector<std::vector<double>> inputs_;
  std::vector<bool> closed_;
  std::vector<double> by_events_;
  std::vector<double> levels_;
  std::vector<std::vector<float>> departures_;
  /// For each cycle, the series' own regressors if later cycles have needed them.
  std::vector<std::vector<double>> regressors_;
  std::vector<double> values_;
};

/// The places of the known ones among a series' inputs.
std::vector<Index> known_places(const Schema& schema);

}  // namespace shoal
