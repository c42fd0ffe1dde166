// Paths are strings everywhere else. On Windows they are UTF-8, which std::filesystem would take
// for the machine's code page, so only to_path() and path_text() may convert them. Nothing here
// throws for a file that is missing or forbidden.

#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "base/platform.h"

namespace shoal {

inline std::filesystem::path to_path(std::string_view text) {
  if constexpr (!kOnWindows) return text;
  return std::filesystem::path(std::u8string(text.begin(), text.end())).make_preferred();
}

/// With `/` between folders.
inline std::string path_text(const std::filesystem::path& path) {
  if constexpr (!kOnWindows) return path.string();
  std::u8string text = path.u8string();  // MinGW's generic form would spoil //server/share.
  std::ranges::replace(text, u8'\\', u8'/');
  return {text.begin(), text.end()};
}

inline bool is_absolute(std::string_view path) {
  const std::filesystem::path own = to_path(path);
  return own.is_absolute() || path_text(own).starts_with("//");
}

/// An absolute `name` stays as it is.
inline std::string join_paths(std::string_view folder, std::string_view name) {
  return path_text(is_absolute(name) ? to_path(name) : to_path(folder) / to_path(name));
}

inline std::string folder_of(std::string_view path) {
  return path_text(to_path(path).parent_path());
}

inline std::string file_name_of(std::string_view path) {
  return path_text(to_path(path).filename());
}

/// With its dot.
inline std::string extension_of(std::string_view path) {
  return path_text(to_path(path).extension());
}

inline std::string without_extension(std::string_view path) {
  return std::string(path.substr(0, path.size() - extension_of(path).size()));
}

inline std::string absolute_path(std::string_view path) {
  std::error_code error;
  return path_text(std::filesystem::absolute(to_path(path), error));
}

/// Absolute, and with the links followed as far as it exists.
inline std::string real_path(std::string_view path) {
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(to_path(absolute_path(path)), error);
  return error ? std::string(path) : path_text(real);
}

/// The way from `folder` to `path`, or the path itself if there is none.
inline std::string relative_path(std::string_view path, std::string_view folder) {
  return path_text(to_path(real_path(path)).lexically_proximate(to_path(real_path(folder))));
}

/// What a symbolic link holds; none if `path` is no link.
inline std::optional<std::string> link_target(std::string_view path) {
  std::error_code error;
  const auto target = std::filesystem::read_symlink(to_path(path), error);
  return error ? std::nullopt : std::optional(path_text(target));
}

inline bool path_exists(std::string_view path) {
  std::error_code error;
  return std::filesystem::exists(to_path(path), error);
}

inline bool is_folder(std::string_view path) {
  std::error_code error;
  return std::filesystem::is_directory(to_path(path), error);
}

/// The names in a folder, sorted. "" is the working folder.
inline std::vector<std::string> names_in(std::string_view folder, std::error_code& error) {
  std::vector<std::string> names;
  std::filesystem::directory_iterator entry(to_path(folder.empty() ? "." : folder), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error))
    names.push_back(path_text(entry->path().filename()));
  std::ranges::sort(names);
  return names;
}

/// The paths in one folder that begin with `start`, sorted.
inline std::vector<std::string> paths_starting(std::string_view start) {
  const std::string first = file_name_of(start);
  std::vector<std::string> paths;
  std::error_code error;
  for (const std::string& name : names_in(folder_of(start), error)) {
    if (name.starts_with(first)) paths.push_back(std::string(start) + name.substr(first.size()));
  }
  return paths;
}

/// With those above it.
inline void make_folder(std::string_view path) {
  std::error_code error;
  std::filesystem::create_directories(to_path(path), error);
}

inline void remove_file(std::string_view path) {
  std::error_code error;
  std::filesystem::remove(to_path(path), error);
}

}  // namespace shoal
