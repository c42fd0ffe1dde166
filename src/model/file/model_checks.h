#pragma once

#include "model/trained_model.h"

// What a loaded model must hold to. Each completes the members, and throws an Error that continues
// "cannot load ...:".

namespace shoal {

void restore_model(TrainedModel& model);
/// `model` is restored already, but for its groups.
void restore_group(const TrainedModel& model, GroupModel& group);

}  // namespace shoal
