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

}  // namespace shoal
