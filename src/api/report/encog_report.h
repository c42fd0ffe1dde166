#pragma once

#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "model/trained_model.h"

namespace shoal {

/// As format_shape(), but without an Encog network's context units.
std::string shape_text(const TrainedModel& model, Architecture arch);

/// A network's layers and properties, under Encog's own names.
std::string encog_text(const EgNetwork& network);
Json encog_json(const EgNetwork& network);

/// What the inputs and outputs of a model's EG files stand for, since those have no names.
std::string eg_layout_text(const Schema& schema);
Json eg_layout_json(const Schema& schema);

/// "Saved net.eg", or for many files their count and the first.
std::string saved_text(std::span<const std::string> files);

}  // namespace shoal
