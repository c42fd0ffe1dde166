#include "base/file_names.h"

#include <utf8proc.h>

#include "base/paths.h"

namespace shoal {
namespace {

/// In capitals, one for one as Windows compares names. A byte that is not UTF-8 stays as it is.
std::u32string capitals(std::string_view text) {
  std::u32string points;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &point);
    points += static_cast<char32_t>(size > 0 ? utf8proc_toupper(point) : text[0] & 0xFF);
    text.remove_prefix(size > 0 ? size : 1);
  }
  return points;
}

/// Without the drive and the mark `//?/`, which are not names.
std::string names_of(std::string_view path) {
  std::string text = path_text(to_path(path));
  if (text.starts_with("//?/") || text.starts_with("//./")) text.erase(0, 4);
  if (text.size() > 1 && text[1] == ':') text.erase(0, 2);
  return text;
}

}  // namespace

std::string path_key(std::string_view path) {
  if (kOnLinux) return real_path(path);
  const std::u32string points = capitals(real_path(path));
  return {reinterpret_cast<const char*>(points.data()), points.size() * sizeof(char32_t)};
}

bool fits_wildcards(std::string_view name, std::string_view pattern) {
  const std::u32string text = capitals(name);
  // Whether the pattern so far fits the first so many characters.
  std::vector<bool> fits(text.size() + 1);
  fits[0] = true;
  for (const char32_t wanted : capitals(pattern)) {
    std::vector<bool> next(fits.size());
    next[0] = fits[0] && wanted == '*';
    for (std::size_t i = 0; i < text.size(); ++i) {
      next[i + 1] =
          wanted == '*' ? next[i] || fits[i + 1] : fits[i] && (wanted == '?' || wanted == text[i]);
    }
    fits = std::move(next);
  }
  return fits.back();
}

bool has_wildcards(std::string_view path) {
  return names_of(path).find_first_of("*?") != std::string::npos;
}

std::vector<std::string> paths_fitting(std::string_view pattern,
                                       bool (*is_hidden)(std::string_view name)) {
  if (!has_wildcards(pattern)) return {std::string(pattern)};
  const std::string last = file_name_of(pattern);
  std::vector<std::string> paths;
  for (const std::string& folder : paths_fitting(folder_of(pattern), is_hidden)) {
    if (!has_wildcards(last)) {
      if (path_exists(join_paths(folder, last))) paths.push_back(join_paths(folder, last));
      continue;
    }
    std::error_code error;
    for (const std::string& name : names_in(folder, error)) {
      if (!is_hidden(name) && fits_wildcards(name, last)) paths.push_back(join_paths(folder, name));
    }
  }
  return paths;
}

bool has_reserved_character(std::string_view path) {
  return kOnWindows && names_of(path).find_first_of(kReservedOnWindows) != std::string::npos;
}

}  // namespace shoal
