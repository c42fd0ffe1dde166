#pragma once

#include "api/apply/application.h"

namespace shoal {

/// A row for each id and each step after the origin. `future` may be null.
Answers forecast_series(ModelInput& input, const Data* future, bool explains = false);

}  // namespace shoal
