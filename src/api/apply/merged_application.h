#pragma once

#include "api/apply/application.h"

namespace shoal {

/// For a merged model: each of its parts is applied to the rows of its own ids.
std::unique_ptr<Application> make_merged_application(ModelInput& input);

}  // namespace shoal
