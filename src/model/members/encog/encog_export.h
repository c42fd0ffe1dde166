#pragma once

#include "io/encog/eg_network.h"
#include "model/trained_model.h"

namespace shoal {

/// Throws an Error that names all that an EG file could not hold of `model`'s schema, ensemble size
/// and this architecture.
void check_fits_encog(const TrainedModel& model, const Architecture& arch);
/// The same for all of its variants.
void check_fits_encog(const TrainedModel& model);

/// A group's net, with its scaling folded into the weights. It takes the features in their order.
/// Its outputs are the targets, or each class's probability, or of two classes the second's.
///
/// A model from Encog gives its own network.
EgNetwork to_encog(const TrainedModel& model, const GroupModel& group);

}  // namespace shoal
