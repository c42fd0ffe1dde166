#pragma once

#include <string>
#include <string_view>

#include "model/export/portable.h"

namespace shoal::c99 {

/// In bytes. The state and the data are exact; the stack and the code are bounds.
struct Footprint {
  Index state = 0;
  Index stack = 0;
  Index data = 0;
  Index code = 0;

  [[nodiscard]] Index ram() const { return state + stack; }
  [[nodiscard]] Index flash() const { return data + code; }
};

/// What all names in the header at `path` begin with: the letters and digits of its name, in lower
/// case and joined by `_`.
std::string prefix_for(const std::string& path);

/// Throws for a net that a header cannot hold.
std::string header(const Portable& model, std::string_view id, const std::string& prefix,
                   Footprint& footprint);

}  // namespace shoal::c99
