#pragma once

#include <span>
#include <vector>

#include "model/export/input_columns.h"
#include "model/table/answers.h"
#include "model/trained_model.h"

namespace shoal {

/// One id's nets with all that lies before and after them, as every format needs it.
struct Portable : PlainNets {
  /// Throws for a model that no format can hold exactly. `model` must outlive it.
  Portable(const TrainedModel& model, const GroupModel& group);

  [[nodiscard]] std::span<const float> weights_of(Index member) const {
    return std::span(weights).subspan(member * arch.weights(), arch.weights());
  }

  /// The rows whose inputs lie side by side in the net's.
  [[nodiscard]] Index lags() const { return arch.reads_steps() ? 1 : schema.lags; }
  /// Whether the rows belong together, as one series or sequence.
  [[nodiscard]] bool joins_rows() const { return schema.has_series() || arch.reads_steps(); }

  const Schema& schema;
  InputColumns input_columns;
  std::vector<Scale> scales;  ///< Of the dense inputs.
  Index members;
  std::vector<TargetDecoder> decoders;  ///< One for each target.
};

}  // namespace shoal
