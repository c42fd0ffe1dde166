#pragma once

#include <nlohmann/json_fwd.hpp>

#include "shoal/options.h"
#include "shoal/table.h"

namespace shoal::c {

/// An empty object for null or the empty text. Throws a UsageError for anything but an object.
nlohmann::ordered_json parse_object(const char* json);

/// In the forms that docs/how-to/c.md lists. Throws a UsageError, also as check_options() does.
Options parse_options(const char* json, std::string_view call,
                      std::initializer_list<const Data*> inputs = {});

}  // namespace shoal::c
