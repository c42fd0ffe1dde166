#pragma once

#include <span>
#include <string>

#include "model/trained_model.h"

namespace shoal {

/// The HTML report on these entries of a model that does not forecast.
std::string model_page(const TrainedModel& model, std::span<const Entry> entries,
                       std::span<const std::string> warnings);

}  // namespace shoal
