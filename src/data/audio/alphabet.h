#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "nn/ops/ctc.h"

namespace shoal {

/// A word is whatever lies between white space. A character is a code point, and any white space
/// between two words is the one character " ".
enum class TokenKind { chars, words };
constexpr Names<TokenKind, 2> kTokenKinds{"kind of token", {"chars", "words"}};

/// `text` is canonical(). The tokens view it, or a constant.
std::vector<std::string_view> split_tokens(std::string_view text, TokenKind kind);

/// What a net that labels steps can spell.
struct Alphabet {
  /// The label of a token that it lacks.
  static constexpr Label kUnknown = -1;

  TokenKind kind = TokenKind::chars;
  std::vector<std::string> tokens{};  ///< Sorted. They have the labels from 1 on.

  [[nodiscard]] Label label(std::string_view token) const;
  [[nodiscard]] const std::string& token(Label label) const { return tokens[label - 1]; }
  /// Drops the spaces that no transcript has: at either end, and after another.
  [[nodiscard]] std::vector<Label> tidied(std::span<const Label> labels) const;
  [[nodiscard]] std::string spell(std::span<const Label> labels) const;
  /// A stored one may be anything.
  [[nodiscard]] bool is_valid() const;
};

}  // namespace shoal
