#include "api/report/page.h"

#include <cstddef>
#include <string_view>

#include <nlohmann/json.hpp>

#include "page_template.h"

namespace shoal {
namespace {

/// Escapes whatever could end a script element. JSON has these characters only inside strings.
void append_escaped(std::string_view json, std::string& out) {
  for (const char c : json) {
    if (c == '<') {
      out += "\\u003c";
    } else if (c == '>') {
      out += "\\u003e";
    } else if (c == '&') {
      out += "\\u0026";
    } else if ((c == '\xA8' || c == '\xA9') && out.ends_with("\xE2\x80")) {
      out.replace(out.size() - 2, 2, c == '\xA8' ? "\\u2028" : "\\u2029");
    } else {
      out += c;
    }
  }
}

}  // namespace

std::string render_page(const Json& content) {
  constexpr std::string_view kSlot = "{{content}}";
  const std::string_view blank = kPageTemplate;
  const std::size_t slot = blank.find(kSlot);
  const std::string json = content.dump(-1, ' ', false, Json::error_handler_t::replace);

  std::string page;
  page.reserve(blank.size() + json.size());
  page += blank.substr(0, slot);
  append_escaped(json, page);
  page += blank.substr(slot + kSlot.size());
  return page;
}

}  // namespace shoal
