#pragma once

#include <string>
#include <string_view>
#include <vector>

// What a file's name means where Windows and macOS differ from Linux.

namespace shoal {

/// Paths that may name one file have one key. Only Linux tells capitals from small letters.
std::string path_key(std::string_view path);

/// Whether `name` fits `pattern`, in any letter case. `*` is any text, and `?` one character.
bool fits_wildcards(std::string_view name, std::string_view pattern);

/// Whether a name in the path has `*` or `?`.
bool has_wildcards(std::string_view path);

/// The paths of the files and folders that fit, sorted. Any name in `pattern` may have wildcards,
/// which pass over the names for which `is_hidden` holds.
std::vector<std::string> paths_fitting(std::string_view pattern,
                                       bool (*is_hidden)(std::string_view name));

/// Windows allows these in no name. After a colon it would write to a hidden part of another file.
inline constexpr std::string_view kReservedOnWindows = R"(<>:"|?*)";

/// Whether this system is Windows, and a name in the path has one of those.
bool has_reserved_character(std::string_view path);

}  // namespace shoal
