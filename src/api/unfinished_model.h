#pragma once

#include <string>

#include "model/trained_model.h"

namespace shoal {

/// Whether a job that was stopped may save `model` at `path`. One with nets that never began may
/// replace only an empty file, or another such model that had begun no more for any id.
bool may_replace(const TrainedModel& model, const std::string& path);

}  // namespace shoal
