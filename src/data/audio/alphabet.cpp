#include "data/audio/alphabet.h"

#include <algorithm>
#include <functional>

#include <utf8proc.h>

namespace shoal {
namespace {

constexpr std::string_view kSpaceToken = " ";

/// By Unicode's property White_Space.
bool is_white_space(utf8proc_int32_t point) {
  const utf8proc_category_t category = utf8proc_category(point);
  return (point >= '\t' && point <= '\r') || point == 0x85 || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

}  // namespace

std::vector<std::string_view> split_tokens(std::string_view text, TokenKind kind) {
  std::vector<std::string_view> tokens;
  bool in_word = false;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const std::string_view character =
        text.substr(0, std::max<Index>(1, utf8proc_iterate(bytes, std::ssize(text), &point)));
    text.remove_prefix(character.size());
    if (point >= 0 && is_white_space(point)) {
      in_word = false;
      continue;
    }
    if (kind == TokenKind::words && in_word) {
      tokens.back() = {tokens.back().data(), tokens.back().size() + character.size()};
      continue;
    }
    if (kind == TokenKind::chars && !in_word && !tokens.empty()) tokens.push_back(kSpaceToken);
    tokens.push_back(character);
    in_word = true;
  }
  return tokens;
}

Label Alphabet::label(std::string_view token) const {
  const auto found = std::lower_bound(tokens.begin(), tokens.end(), token);
  return found != tokens.end() && *found == token ? static_cast<Label>(found - tokens.begin()) + 1
                                                  : kUnknown;
}

std::vector<Label> Alphabet::tidied(std::span<const Label> labels) const {
  const Label space = label(kSpaceToken);
  std::vector<Label> kept;
  for (const Label own : labels) {
    if (own != space || (!kept.empty() && kept.back() != space)) kept.push_back(own);
  }
  if (!kept.empty() && kept.back() == space) kept.pop_back();
  return kept;
}

std::string Alphabet::spell(std::span<const Label> labels) const {
  std::string text;
  for (const Label own : labels) {
    if (kind == TokenKind::words && !text.empty()) text += kSpaceToken;
    text += token(own);
  }
  return text;
}

bool Alphabet::is_valid() const {
  const auto is_token = [&](const std::string& text) {
    const auto parts = split_tokens(text, kind);
    return (parts.size() == 1 && parts.front() == text) ||
           (kind == TokenKind::chars && text == kSpaceToken);
  };
  return !tokens.empty() && std::ranges::all_of(tokens, is_token) &&
         std::ranges::adjacent_find(tokens, std::greater_equal()) == tokens.end();
}

}  // namespace shoal
