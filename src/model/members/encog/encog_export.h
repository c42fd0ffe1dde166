#pragma once

#include "io/encog/eg_network.h"
#include "model/trained_model.h"

namespace shoal {

/// Throws an Error that names all that an EG file could not hold of `model`'s schema, ensemble size
/// and this architecture.
void check_fits_encog(const TrainedModel& model, const Architecture& arch);

/// An entry's net, with its scaling folded into the weights. It takes the features in their order.
/// Its outputs are the targets, or each class's probability, or of two classes the second's.
///
/// For a fleet from Encog it is that network with the entry's weights, but for the held ones,
/// and as after a reset.
EgNetwork encog_network(const TrainedModel& model, const Entry& entry);

}  // namespace shoal
