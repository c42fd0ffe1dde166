#pragma once

#include <nlohmann/json_fwd.hpp>

#include "data/time/closed_dates.h"
#include "model/file/schema_json.h"

namespace shoal {

/// A calendar as a model file holds it: how it goes on, without the clock changes of its past.
struct CalendarJson {
  static Json write(const FileCalendar& calendar);
  /// Throws if it is malformed.
  static FileCalendar read(const Json& json, bool dated);
};

}  // namespace shoal
