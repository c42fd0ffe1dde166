#pragma once

#include <span>
#include <string>

#include "api/report/model_report.h"

namespace shoal {

/// The HTML report on these groups of a model that does not forecast.
std::string table_page(const TrainedModel& model, std::span<const GroupModel> groups,
                       const Plots& plots, std::span<const std::string> warnings);

}  // namespace shoal
