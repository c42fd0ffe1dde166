#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include <fast_float/fast_float.h>
#include <utf8proc.h>

#include "base/fail.h"
#include "base/text_filter.h"

namespace shoal {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Nothing if `text` is not UTF-8.
std::optional<std::string> map_unicode(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(bytes_of(text), std::ssize(text), &mapped,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | options));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(mapped), size);
}

/// Calls visit(code point, its bytes); the code point is -1 for a byte that is not UTF-8.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    utf8proc_int32_t point = -1;
    const Index size =
        std::max<Index>(1, utf8proc_iterate(bytes_of(text), std::ssize(text), &point));
    visit(point, text.substr(0, size));
    text.remove_prefix(size);
  }
}

bool is_ascii_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0';
}

/// Whether `bytes` are one of Unicode's spaces or line breaks beyond ASCII.
bool is_wide_space(std::string_view bytes) {
  if (bytes.size() == 2) return bytes == "\u00A0" || bytes == "\xC2\x85";
  if (!bytes.starts_with("\xE2\x80")) return bytes == "\u3000";
  const auto last = static_cast<unsigned char>(bytes.back());
  return (last >= 0x80 && last <= 0x8B) || last == 0xA8 || last == 0xA9 || last == 0xAF;
}

/// The size in bytes of the white space character at one end of `text`, or 0.
template <bool AtFront>
std::size_t space_size(std::string_view text) {
  if (text.empty()) return 0;
  const char end = AtFront ? text.front() : text.back();
  if (static_cast<unsigned char>(end) < 0x80) return is_ascii_space(end) ? 1 : 0;
  for (std::size_t size = 2; size <= std::min<std::size_t>(3, text.size()); ++size) {
    if (is_wide_space(text.substr(AtFront ? 0 : text.size() - size, size))) return size;
  }
  return 0;
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char c : text) bits |= c;
  return bits < 0x80;
}

std::string_view trim(std::string_view text) {
  while (const std::size_t size = space_size<true>(text)) text.remove_prefix(size);
  while (const std::size_t size = space_size<false>(text)) text.remove_suffix(size);
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string canonical(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  if (auto text = map_unicode(bytes, UTF8PROC_COMPOSE)) return *std::move(text);
  fail("the text {} is not valid UTF-8; convert it to UTF-8 first", quote(bytes));
}

std::string fold(std::string_view text) {
  std::string key(text);
  if (is_ascii(text)) {
    std::ranges::transform(key, key.begin(), ascii_lower);
  } else if (const auto composed = map_unicode(text, UTF8PROC_COMPOSE)) {
    constexpr int kFolding =
        UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    key = map_unicode(*composed, kFolding).value_or(key);
  }
  std::erase_if(key, [](unsigned char c) { return c <= ' ' || c == '_' || c == '-' || c == '.'; });
  if (key.size() > 1 && key.front() == '#') key.erase(0, 1);
  return key;
}

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](int point, std::string_view bytes) {
    // These break a line, or turn the rest of it round.
    const bool steers =
        (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    if ((point >= 0xA0 && !steers) || (point >= ' ' && point < 0x7F)) {
      shown += bytes;
    } else {
      for (const unsigned char byte : bytes) shown += fmt::format("\\x{:02x}", byte);
    }
  });
  const auto filter = printable_filter.load();
  return filter != nullptr ? filter(std::move(shown)) : shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return fmt::format("'{}{}'", printable(text.substr(0, kLongest)),
                     text.size() > kLongest ? "..." : "");
}

std::string quote_some(std::span<const std::string> texts, Index limit) {
  std::string list;
  for (Index i = 0; i < std::min<Index>(std::ssize(texts), limit); ++i) {
    list += (i > 0 ? ", " : "") + quote(texts[i]);
  }
  if (std::ssize(texts) > limit) list += fmt::format(" and {} more", std::ssize(texts) - limit);
  return list;
}

std::string count_of(Index count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  if (noun.ends_with("ry")) return fmt::format("{} {}ies", count, noun.substr(0, noun.size() - 1));
  return fmt::format("{} {}{}", count, noun, noun.ends_with('s') ? "es" : "s");
}

std::string size_in_words(Index bytes) {
  auto value = static_cast<double>(bytes);
  const char* unit = "bytes";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  return fmt::format("{:.4g} {}", value, unit);
}

Index display_width(std::string_view text) {
  Index width = 0;
  for_each_character(text, [&](int point, std::string_view) {
    width += point < 0 ? 1 : utf8proc_charwidth(point);
  });
  return width;
}

std::optional<double> parse_double(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace shoal
