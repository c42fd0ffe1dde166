#pragma once

#include <string>

#include "model/file/schema_json.h"

namespace shoal {

/// One self-contained HTML page that shows `content`, whose form page/page.js declares.
std::string render_page(const Json& content);

}  // namespace shoal
