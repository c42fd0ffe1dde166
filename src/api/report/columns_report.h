#pragma once

#include <string>

#include "data/table/schema.h"

namespace shoal {

/// What became of each column.
std::string columns_text(const Schema& schema);

/// The heading over a table's ids.
std::string id_heading(const Schema& schema);

}  // namespace shoal
