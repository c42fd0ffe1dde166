#pragma once

#include "model/file/schema_json.h"

namespace shoal {

Json events_to_json(const EventCalendar& events);

/// For a schema that has its ids and its clock. Throws for what is malformed.
EventCalendar events_from_json(const Json& json, const Schema& schema);

}  // namespace shoal
