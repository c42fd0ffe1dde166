#pragma once

#include "base/random.h"
#include "model/core/ensemble.h"
#include "model/forecast/fleet_effects.h"
#include "model/members/mixing_net.h"

namespace shoal {

/// A model's mixing nets, which serve all of its series and targets, and what goes with them.
struct Mixing {
  /// So many known inputs at most are further inputs of the nets.
  static constexpr Index kMostKnownInputs = 32;
  /// What those inputs, and the effects, are multiplied by.
  static constexpr double kInputGain = 2;
  static constexpr double kEffectGain = 5;

  /// A step that is more steps ahead counts as whole seasons nearer.
  static Index farthest(Index horizon, Index season) {
    return horizon + std::max<Index>(season, 60);
  }

  /// Whether they take part in the forecast. If the user chose the nets, they only give the
  /// quantiles, and stand in where those nets have too few steps.
  bool takes_part = true;
  /// Whether series learn from each other. If not, `fleets` only list the long cycles.
  bool pools = true;
  Ensemble nets{};
  std::vector<FleetEffects> fleets{};  ///< For each target, or one for all separate targets.
  std::vector<double> periods{};  ///< In days, each with a sine and a cosine as further inputs.

  [[nodiscard]] const FleetEffects& fleet(Index target) const {
    return fleets[fleets.size() == 1 ? 0 : target];
  }
  /// Of a row: the known inputs, the effects of those and of the long cycles, and the waves.
  [[nodiscard]] Index further_inputs(const Schema& schema) const;
  [[nodiscard]] Effects effects_of(const Schema& schema, const HistoryUntil& series) const;
};

/// A history as nets on a window see it: without the effects of events. Closed steps are holes
/// beside events, or beside mixing nets, which forecast those. `mixing` may be null.
TargetHistory window_history(const Schema& schema, const TargetHistory& past, const Mixing* mixing,
                             const Effects& effects);

/// One series as its mixing nets see it.
class MixingSeries {
 public:
  /// A step to forecast.
  struct Step {
    Index origin;
    Index step;
  };

  /// The arguments must outlive it.
  MixingSeries(const Schema& schema, const Mixing& mixing, const TargetHistory& past,
               const Effects& effects);

  [[nodiscard]] bool is_closed(Index step) const { return adjusted_.is_closed(step); }
  [[nodiscard]] const AdjustedSeries& adjusted() const { return adjusted_; }
  /// Adds rows to train on. The origins must not fall from step to step, here or in the next.
  ///
  /// A few origins get a level shift shortly before them, or a wrong last value. Nets that train on
  /// calm series would otherwise forget what to do after those.
  void add_examples(std::span<const Step> steps, RandomStream& random,
                    MixingExamples& examples) const;
  /// The median of the nets' answers, in the units of the series.
  [[nodiscard]] std::vector<mixture::Answer> forecast(Device& device,
                                                      std::span<const Step> steps) const;

 private:
  [[nodiscard]] std::vector<double> cycle_effects(std::span<const Step> steps) const;
  /// Sets `further` to a step's further inputs, and returns its whole effect.
  double read_step(Step step, double cycle_effect, std::vector<float>& further) const;
  /// Adds the values that the origins of those steps need, and returns the first one's step.
  std::pair<MixingExamples::History, Index> add_history(std::span<const Step> steps,
                                                        MixingExamples& examples) const;
  /// Adds the answers for some of forecast()'s steps.
  void add_answers(Device& device, std::span<const Step> steps,
                   std::vector<mixture::Answer>& all) const;
  /// For MixingExamples::add_row().
  [[nodiscard]] Index ahead_of(Step step) const;

  const Mixing& mixing_;
  const TargetHistory& past_;
  const Effects& effects_;
  AdjustedSeries adjusted_;
  Index further_;
  Index farthest_;
  double unit_weight_ = 1;  ///< Brings the row weights to a mean of 1.
};

}  // namespace shoal
