#pragma once

#include <string>
#include <vector>

#include "model/trained_model.h"

namespace shoal {

/// The names of a forecast's parts: level, season, events, and each known feature's.
std::vector<std::string> forecast_part_names(const Schema& schema);

/// Those parts, one after another, for the steps ahead of `past`. They add up to the forecast.
///
/// Events and known features get what they add to the forecast of ordinary steps, on which there is
/// no event and each feature has its ordinary value. The level is that forecast's moving mean over
/// a season, without the long cycles, and the season is the rest.
std::vector<double> forecast_parts(Device& device, const TrainedModel& model,
                                   const TargetHistory& past, const Ensemble& own,
                                   const SeriesTarget& target, const ForecastRequest& request);

}  // namespace shoal
