#include "io/csv/csv_cursor.h"

#include <cstdint>
#include <cstring>

#include "base/encoding.h"
#include "base/limits.h"
#include "base/text.h"

namespace shoal {

Index count_lines(std::string_view text) {
  Index lines = 0;
  char before = 0;
  for (const char c : text) {
    lines += c == '\r' || (c == '\n' && before != '\r') ? 1 : 0;
    before = c;
  }
  return lines;
}

CsvCursor::Then CsvCursor::read_field(std::string_view& field) {
  if (*at_ == kByteOrderMark.front() && std::string_view(at_, end_).starts_with(kByteOrderMark))
    at_ += kByteOrderMark.size();
  while (*at_ == ' ') ++at_;
  return *at_ == '"' ? read_quoted(field) : read_plain(field, at_);
}

CsvCursor::Then CsvCursor::read_plain(std::string_view& field, const char* from) {
  // Eight bytes at a time, while none is the separator or as low as a line break.
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const std::uint64_t separators = kOnes * static_cast<unsigned char>(separator_);
  const auto has_below = [](std::uint64_t word, std::uint64_t limit) {
    return ((word - kOnes * limit) & ~word & kOnes * 0x80) != 0;
  };
  for (std::uint64_t word = 0; end_ - from >= Index{sizeof word}; from += sizeof word) {
    std::memcpy(&word, from, sizeof word);
    if (has_below(word ^ separators, 1) || has_below(word, '\r' + 1)) break;
  }
  while (!ends_field(*from)) ++from;
  field = trim({at_, from});
  return finish_field(from);
}

CsvCursor::Then CsvCursor::read_quoted(std::string_view& field) {
  const char* close = at_ + 1;
  Index breaks = 0;
  bool plain = true;
  for (;; ++close) {
    if (close == end_) return Then::open_quote;
    if (*close == '"') {
      if (close[1] != '"') break;
      ++close;
      plain = false;
    } else if (*close == '\n' || *close == '\r') {
      breaks += close[-1] == '\r' && *close == '\n' ? 0 : 1;
      plain = false;
    }
  }
  const char* after = close + 1;
  while ((*after == ' ' || *after == '\t') && *after != separator_) ++after;
  if (!ends_field(*after)) return breaks > 0 ? Then::stray_quote : read_plain(field, after);

  field = {at_ + 1, close};
  if (!plain) {
    unescaped_.clear();
    for (const char* c = at_ + 1; c < close; ++c) {
      if (*c == '"' || (*c == '\r' && c[1] == '\n')) ++c;
      unescaped_ += *c == '\r' ? '\n' : *c;
    }
    field = unescaped_;
  }
  field = trim(field);
  lines_ += breaks;
  return finish_field(after);
}

CsvCursor::Then CsvCursor::read_record(std::vector<std::string>& fields) {
  fields.clear();
  for (;;) {
    std::string_view field;
    const Then then = read_field(field);
    if (std::ssize(fields) <= kMostColumns) fields.emplace_back(field);
    if (then != Then::field) return then;
  }
}

bool CsvCursor::skip_blank_record() {
  const char* c = at_;
  for (;; ++c) {
    if (*c == '"' && c[1] == '"' && c[2] != '"') {
      ++c;
    } else if (*c != separator_ && *c != ' ' && *c != '\t') {
      break;
    }
  }
  if (!ends_field(*c)) return false;
  finish_field(c);
  return true;
}

}  // namespace shoal
