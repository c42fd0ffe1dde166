#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/encoding.h"
#include "base/index.h"
#include "io/csv/byte_source.h"
#include "io/csv/csv_request.h"

namespace shoal {

/// The text of a file in runs of whole lines. It converts the encoding that a byte-order mark or
/// else the request names, and refuses other formats than CSV by name.
///
/// UTF-8 passes unchecked, since its reader can check each distinct text just once.
class TextStream {
 public:
  TextStream(ByteSource source, const CsvRequest& request);

  /// Replaces `lines` with about `size` bytes that end in a line break. False at the end, and at a
  /// line that cannot be converted.
  bool read_lines(std::size_t size, std::string& lines);
  /// Throws if read_lines() has stopped at such a line. The caller knows its number.
  void check_end(Index line) const;
  /// Throws unless `text`, which starts on `line`, is valid UTF-8.
  void check_text(std::string_view text, Index line) const;

  [[nodiscard]] const std::string& name() const { return source_.name; }
  /// How much of the source's size has been read.
  [[nodiscard]] Index bytes_read() const {
    return source_.position ? source_.position() : bytes_given_;
  }
  /// For the summary, such as "gzip" and "UTF-16LE".
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void choose_encoding(const std::optional<std::string>& requested);
  /// Appends `size` bytes, or all that are left, and returns false if there were none.
  bool append_bytes(std::size_t size, std::string& out);
  /// Appends about `size` bytes of UTF-8, and returns false if there were none left.
  bool append_text(std::size_t size, std::string& out);
  [[noreturn]] void refuse(std::string_view bytes, Index line) const;

  ByteSource source_;
  Index bytes_given_ = 0;
  bool ended_ = false;

  std::string encoding_ = "UTF-8";
  bool marked_ = false;                 ///< A byte-order mark named it.
  std::optional<TextDecoder> decoder_;  ///< None for UTF-8.
  std::string encoded_;                 ///< Bytes that wait to be converted.
  bool invalid_ = false;                ///< They cannot be,
  bool stopped_ = false;                ///< and all lines before them have been handed out.

  std::string rest_;  ///< Text after the last line break handed out.
  std::vector<std::string> warnings_;
};

}  // namespace shoal
