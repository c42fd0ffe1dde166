#pragma once

#include <string>
#include <vector>

#include "data/table/columns.h"

namespace shoal {

/// The usual missing marks, without those that are classes of this target, as `NA` is among `EU`
/// and `APAC`. Adds a warning that says how each mark that could be a class is read.
MissingMarks marks_beside_classes(const Column& target, const Columns& table,
                                  std::vector<std::string>& warnings);

}  // namespace shoal
