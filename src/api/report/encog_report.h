#pragma once

#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "model/trained_model.h"

namespace shoal {

// Each of these gives nothing for a model that is no Encog network.

/// Its layers and properties, under Encog's own names, and an empty line.
std::string encog_text(const TrainedModel& model);
/// All that there is to say of one that shoal has not trained.
std::string imported_encog_text(const TrainedModel& model);
void add_encog_json(const TrainedModel& model, Json& object);

/// What the inputs and outputs of a model's EG files stand for, since those have no names.
std::string eg_layout_text(const Schema& schema);
Json eg_layout_json(const Schema& schema);

/// "Saved net.eg", or for many files their count and the first.
std::string saved_text(std::span<const std::string> files);

}  // namespace shoal
