#pragma once

#include <memory>
#include <string>

#include "base/file.h"

namespace shoal {

/// The text of a file in runs of whole lines. It undoes gzip, UTF-16 and UTF-32, which it tells by
/// content, drops a byte-order mark, and refuses binary formats by name.
class TextStream {
 public:
  explicit TextStream(const std::string& path);
  ~TextStream();

  /// Replaces `lines` with about `size` bytes that end in a line break. False at the end.
  bool read_lines(std::size_t size, std::string& lines);

  [[nodiscard]] const InputFile& file() const { return file_; }
  /// How much of the file has been taken from disk.
  [[nodiscard]] Index bytes_read() const { return bytes_read_; }
  /// "gzip", "UTF-16LE", both, or nothing.
  [[nodiscard]] std::string packaging() const;

 private:
  class Inflater;

  /// Each appends about `size` bytes, and returns false if there were none left.
  bool append_stored(std::size_t size, std::string& out);
  bool append_bytes(std::size_t size, std::string& out);
  bool append_text(std::size_t size, std::string& out);

  InputFile file_;
  Index bytes_read_ = 0;
  std::unique_ptr<Inflater> inflater_;
  const char* wide_encoding_ = nullptr;
  std::string wide_;  ///< Bytes that wait to be converted.
  std::string rest_;  ///< Text after the last line break handed out.
};

}  // namespace shoal
