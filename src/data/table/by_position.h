#pragma once

#include <string>
#include <vector>

#include "data/table/infer_schema.h"

namespace shoal {

/// Gives a schema that goes by position the names of a table's columns: its inputs, then its
/// targets, then perhaps `significance` as the row weight. `roles` may pick or leave out columns.
///
/// Throws if the count does not fit or an input has no value, since nothing could stand in for it.
void bind_by_position(Schema& schema, Columns& table, const Roles& roles, Use use,
                      std::vector<std::string>& warnings);

}  // namespace shoal
