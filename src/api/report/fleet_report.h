#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "model/trained_model.h"

// A model of either kind, or with `id` one id of it.

namespace shoal {

std::string fleet_text(const TrainedModel& model);
/// That, with its options and a line for each net.
std::string info_text(const TrainedModel& model, const std::optional<std::string>& id);
Json fleet_json(const TrainedModel& model, const std::optional<std::string>& id, bool with_curves);
std::string fleet_page(const TrainedModel& model, const std::optional<std::string>& id,
                       std::span<const std::string> warnings);

}  // namespace shoal
