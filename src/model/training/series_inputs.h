#pragma once

#include "model/training/train_options.h"

namespace shoal {

/// Leaves out of a new forecaster the inputs that would cost much and tell little, so that its cost
/// is linear in the columns: the pasts of the other targets if there are many, and text columns ///
/// on which the targets do not depend. Those that are `kept` stay. It also chooses what
/// a blank known text means.
void choose_series_inputs(TrainedModel& model, Columns& columns, const TrainOptions& options,
                          std::span<const std::string> kept);

}  // namespace shoal
