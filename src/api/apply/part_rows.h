#pragma once

#include "api/apply/model_input.h"

namespace shoal {

/// Those `rows` of a table that was read for a merged model, as one of its parts would have read
/// them. They still go by the calendar and the origin of the whole table.
Data rows_for_part(const ModelInput& merged, const Schema& part,
                   const std::shared_ptr<const Frame>& frame, std::span<const Index> rows);

}  // namespace shoal
