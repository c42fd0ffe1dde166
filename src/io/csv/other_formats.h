#pragma once

#include <string>
#include <string_view>

namespace shoal {

/// Throws if the first bytes of the file that messages call `name` are those of a binary format.
void refuse_binary_format(std::string_view start, const std::string& name);

/// Throws if the start of its text is that of JSON, XML or the like.
void refuse_text_format(std::string_view start, const std::string& name);

}  // namespace shoal
