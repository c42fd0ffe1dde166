#pragma once

#include "data/series/adjusted_series.h"
#include "model/export/onnx_series.h"

namespace shoal::onnx {

/// Whether some long cycle has an effect.
bool has_cycle_effects(const Effects& effects);

/// Effects::closed_steps(); empty if no step can be closed.
Tensor closed_steps(const Effects& effects, const SeriesNodes& series);

/// AdjustedSeries, as nodes, for the series' own origin.
class EffectNodes {
 public:
  /// The arguments must outlive it.
  EffectNodes(const Schema& schema, const SeriesNodes& series, const Effects& effects,
              const FleetCycles& fleet);

  /// From the first value to the origin, with no holes.
  [[nodiscard]] Tensor adjusted_history() const;
  /// Effects::apply().
  [[nodiscard]] Tensor apply(const Tensor& values, const Tensor& effect) const;

  Tensor inputs;     ///< Steps x known inputs, scaled; empty if they have no effects.
  Tensor of_inputs;  ///< These two are each step's effect.
  Tensor of_cycles;

 private:
  void add_inputs();
  void add_cycles(const Schema& schema, const FleetCycles& fleet);

  const SeriesNodes& series_;
  const Effects& effects_;
  Tensor open_;  ///< The truths, with NaN at closed steps.
};

}  // namespace shoal::onnx
