#include <nlohmann/json.hpp>

#include "api/internals.h"
#include "base/system.h"

namespace shoal {

std::string Report::text() const {
  const FloatMode mode;
  return content_->text();
}

std::string Report::json() const {
  const FloatMode mode;
  Json json = content_->json();
  json["warnings"] = content_->warnings;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

const std::vector<std::string>& Report::warnings() const {
  return content_->warnings;
}

}  // namespace shoal
