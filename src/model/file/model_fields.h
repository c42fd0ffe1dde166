#pragma once

#include "model/file/schema_json.h"
#include "model/trained_model.h"

// A model as named tensors, which docs/reference/model-file.md describes.

namespace shoal {

/// It refers to the model's weights.
TensorFile model_tensors(const TrainedModel& model);
/// It may have no groups. Throws an Error that continues "cannot load ...:", or a Json::exception.
TrainedModel model_from_tensors(TensorFile& file);

/// The schema and the options, which every format has as JSON in the metadata.
TrainedModel model_from_metadata(TensorFile& file);
Json read_metadata(TensorFile& file, const std::string& key);

/// One group, for another process or a checkpoint. It has the same fields as in a model file.
std::string pack_group(const GroupModel& group);
/// The group must be of `model`, which is checked if it `was_stored`.
GroupModel unpack_group(std::string_view bytes, const TrainedModel& model, bool was_stored);

}  // namespace shoal
