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
  std::string text;
  for (const char c : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    // JSON lets U+0080 to U+009F through, but a terminal obeys them.
    if (const auto byte = static_cast<unsigned char>(c);
        byte >= 0x80 && byte < 0xA0 && text.back() == '\xC2') {
      text.replace(text.size() - 1, 1, fmt::format("\\u{:04x}", byte));
    } else {
      text += c;
    }
  }
  return text + '\n';
}

const std::vector<std::string>& Report::warnings() const {
  return content_->warnings;
}

Report ready_report(std::string text, Json json, std::vector<std::string> warnings) {
  return Internals::report({[text = std::move(text)] { return text; },
                            [json = std::move(json)] { return json; }, std::move(warnings)});
}

}  // namespace shoal
