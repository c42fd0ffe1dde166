#pragma once

#include <span>

#include "model/export/portable.h"
#include "model/trained_model.h"

namespace shoal {

/// A model of one net with those weights, for a schema that goes by position.
TrainedModel imported_model(Schema schema, std::string layers, std::span<const float> weights);

/// Gives the trained nets of one of its groups other weights, which have earned no score yet.
void replace_weights(TrainedModel& model, const GroupModel& group, std::span<const float> weights);

/// ModelWeights::description.
std::string describe_weights(const Portable& model);

}  // namespace shoal
