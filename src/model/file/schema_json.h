#pragma once

#include <nlohmann/json_fwd.hpp>

#include "data/table/schema.h"

namespace shoal {

using Json = nlohmann::ordered_json;

/// As model files store it and reports show it.
Json schema_to_json(const Schema& schema);

/// Throws an Error or a Json::exception if it is malformed.
Schema schema_from_json(const Json& json);

}  // namespace shoal
