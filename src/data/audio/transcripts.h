#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/audio/alphabet.h"
#include "io/frame.h"

namespace shoal {

/// The tokens of a text column. Unless `kind` is given, they are words where those come from a
/// small set, as digits and phonemes do, and else characters.
Alphabet infer_alphabet(const Column& column, std::optional<TokenKind> kind);

/// The labels of each of a text column's values, by its code.
class Transcripts {
 public:
  /// Both must outlive it.
  Transcripts(const Column& column, const Alphabet& alphabet);

  /// A code that the column may lack, for no tokens.
  [[nodiscard]] Index empty_code() const { return std::ssize(starts_) - 2; }
  /// With Alphabet::kUnknown for a token that the alphabet lacks.
  [[nodiscard]] std::span<const Label> labels(Index code) const {
    return std::span(labels_).subspan(starts_[code], starts_[code + 1] - starts_[code]);
  }
  /// Those tokens, each once.
  [[nodiscard]] std::vector<std::string> unknown_tokens(Index code) const;

 private:
  const Column& column_;
  const Alphabet& alphabet_;
  std::vector<Label> labels_;
  std::vector<Index> starts_{0};
};

}  // namespace shoal
