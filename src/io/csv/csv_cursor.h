#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

/// How many line breaks `text` has.
Index count_lines(std::string_view text);

/// Walks the fields of CSV text, which must end in a line break (LF, CRLF or CR).
///
/// Quoting follows RFC 4180. White space around a field, inside or outside its quotes, is dropped,
/// and so is a byte-order mark before it. A quote inside an unquoted field is an ordinary
/// character.
class CsvCursor {
 public:
  /// What follows a field.
  enum class Then {
    field,
    record,
    open_quote,   ///< The text ended inside quotes.
    stray_quote,  ///< Quotes that span lines closed in the middle of a field.
  };

  CsvCursor(std::string_view text, char separator)
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] const char* at() const { return at_; }
  [[nodiscard]] const char* end() const { return end_; }
  /// Line breaks passed so far.
  [[nodiscard]] Index lines() const { return lines_; }

  [[nodiscard]] bool ends_field(char c) const { return c == separator_ || c == '\n' || c == '\r'; }

  /// Steps over a field that the caller has read up to `last`, where ends_field() holds.
  Then finish_field(const char* last) {
    at_ = last + 1;
    if (*last == separator_) return Then::field;
    if (*last == '\r' && at_ != end_ && *at_ == '\n') ++at_;
    ++lines_;
    return Then::record;
  }

  /// `field` is valid until the next call.
  Then read_field(std::string_view& field);

  /// Reads to the end of the record, or of what can be read of it. It keeps one field beyond
  /// kMostColumns, and no more.
  Then read_record(std::vector<std::string>& fields);

  /// Steps over the next record if it holds only spaces, separators and empty quotes.
  bool skip_blank_record();

 private:
  Then read_quoted(std::string_view& field);
  Then read_plain(std::string_view& field, const char* from);

  const char* at_;
  const char* end_;
  char separator_;
  Index lines_ = 0;
  std::string unescaped_;
};

}  // namespace shoal
