#pragma once

#include <initializer_list>
#include <string_view>

#include "api/options/settings.h"
#include "shoal/options.h"
#include "shoal/table.h"

// Which options a call takes. Every call refuses the others, so that none is ignored.

namespace shoal {

/// Throws a UsageError for an option that `call` does not take, or that says how to read
/// something that is not among `inputs`. `call` is a command, "stream" or "search". An input that
/// was left out is null. With no `inputs` at all, only the first check is made.
void check_options(std::string_view call, const Options& options,
                   std::initializer_list<const Data*> inputs = {});

/// The same for a call on a model. It also refuses what that model has no use for. The options that
/// trained the model may be given again, since they ask for nothing that has not been done.
Settings checked_settings(std::string_view call, const Options& options, const TrainedModel& model,
                          std::initializer_list<const Data*> inputs = {});

}  // namespace shoal
