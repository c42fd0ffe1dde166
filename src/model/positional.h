#pragma once

#include <vector>

#include "model/trained_model.h"

namespace shoal {

/// A model of one net that was trained elsewhere. It takes its inputs by position and as they are,
/// and its outputs are its answers. Unless told otherwise it trains on every row.
TrainedModel positional_fleet(Architecture arch, std::vector<float> weights);

}  // namespace shoal
