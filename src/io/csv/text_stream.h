#pragma once

#include <string>

#include "base/index.h"
#include "io/csv/byte_source.h"

namespace shoal {

/// The text of a file in runs of whole lines. It undoes UTF-16 and UTF-32, which it tells by
/// content, drops a byte-order mark, and refuses binary formats by name.
class TextStream {
 public:
  explicit TextStream(ByteSource source);

  /// Replaces `lines` with about `size` bytes that end in a line break. False at the end.
  bool read_lines(std::size_t size, std::string& lines);

  [[nodiscard]] const std::string& name() const { return source_.name; }
  /// How much of the file has been taken from disk.
  [[nodiscard]] Index bytes_read() const {
    return source_.position ? source_.position() : bytes_given_;
  }
  /// "gzip", "UTF-16LE", both, or nothing.
  [[nodiscard]] std::string packaging() const;

 private:
  /// Appends `size` bytes, or all that are left, and returns false if there were none.
  bool append_bytes(std::size_t size, std::string& out);
  /// Appends about `size` bytes of UTF-8, and returns false if there were none left.
  bool append_text(std::size_t size, std::string& out);

  ByteSource source_;
  Index bytes_given_ = 0;
  bool ended_ = false;
  const char* wide_encoding_ = nullptr;
  std::string wide_;  ///< Bytes that wait to be converted.
  std::string rest_;  ///< Text after the last line break handed out.
};

}  // namespace shoal
