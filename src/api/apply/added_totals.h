#pragma once

#include <memory>

#include "api/options/settings.h"

namespace shoal {

/// The rows with the totals that --totals asks for. It warns where those are hardly the sums that
/// the user means. `model` is the one that will use them, with any groups that it has already.
std::unique_ptr<Dataset> add_totals(const Dataset& rows, const TrainedModel& model,
                                    const Settings& settings, Use use, ThreadPool& pool,
                                    std::vector<std::string>& warnings);

}  // namespace shoal
