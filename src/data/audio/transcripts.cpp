#include "data/audio/transcripts.h"

#include <algorithm>
#include <set>

#include "data/table/columns.h"

namespace shoal {
namespace {

struct TokenCensus {
  std::set<std::string_view> distinct;
  Index total = 0;
  Index longest = 0;  ///< The most in one row.

  TokenCensus(const Column& column, TokenKind kind) {
    const std::vector<Index> rows = count_values(column);
    for (Index code = 0; code < column.texts.size(); ++code) {
      if (rows[code] == 0) continue;
      const auto tokens = split_tokens(column.texts[code], kind);
      distinct.insert(tokens.begin(), tokens.end());
      total += rows[code] * std::ssize(tokens);
      longest = std::max<Index>(longest, std::ssize(tokens));
    }
  }
};

TokenKind usual_token_kind(const Column& column) {
  constexpr Index kMostWords = 256;
  constexpr Index kLeastMeanUses = 5;
  const TokenCensus words(column, TokenKind::words);
  const Index count = std::ssize(words.distinct);
  const auto is_character = [](std::string_view word) {
    return split_tokens(word, TokenKind::chars).size() == 1;
  };
  const bool is_closed = (count <= kMostWords && words.total >= kLeastMeanUses * count) ||
                         std::ranges::all_of(words.distinct, is_character);
  return words.longest > 1 && is_closed ? TokenKind::words : TokenKind::chars;
}

}  // namespace

Alphabet infer_alphabet(const Column& column, std::optional<TokenKind> kind) {
  Alphabet alphabet{kind ? *kind : usual_token_kind(column)};
  for (const TokenCensus census(column, alphabet.kind); const auto token : census.distinct)
    alphabet.tokens.emplace_back(token);
  return alphabet;
}

Transcripts::Transcripts(const Column& column, const Alphabet& alphabet)
    : column_(column), alphabet_(alphabet) {
  for (Index code = 0; code < column.texts.size(); ++code) {
    for (const std::string_view token : split_tokens(column.texts[code], alphabet.kind))
      labels_.push_back(alphabet.label(token));
    starts_.push_back(std::ssize(labels_));
  }
  starts_.push_back(starts_.back());
}

std::vector<std::string> Transcripts::unknown_tokens(Index code) const {
  if (std::ranges::count(labels(code), Alphabet::kUnknown) == 0) return {};
  std::set<std::string_view> unknown;
  for (const std::string_view token : split_tokens(column_.texts[code], alphabet_.kind)) {
    if (alphabet_.label(token) == Alphabet::kUnknown) unknown.insert(token);
  }
  return {unknown.begin(), unknown.end()};
}

}  // namespace shoal
