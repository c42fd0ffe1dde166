#pragma once

#include <string>

#include "api/report/text_table.h"
#include "model/trained_model.h"

namespace shoal {

// What a group's answer is made of. Both give nothing unless it has a trained blend.

/// A line for each kind of net and for the linear model, with its share.
std::string blend_text(const GroupModel& group);

/// Adds "folds" and "blend" to `object`.
void add_blend_json(const GroupModel& group, Json& object);

}  // namespace shoal
