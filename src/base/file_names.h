#pragma once

#include <string>
#include <string_view>

// What a file's name means where Windows and macOS differ from Linux.

namespace shoal {

/// Paths that may name one file have one key. Only Linux tells capitals from small letters.
std::string path_key(std::string_view path);

/// Whether `name` fits `pattern`, in any letter case. `*` is any text, and `?` one character.
bool fits_wildcards(std::string_view name, std::string_view pattern);

}  // namespace shoal
