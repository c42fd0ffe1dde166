#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/index.h"

struct gzFile_s;

namespace shoal {

/// A file or pipe that is read once from its start through zlib, which decompresses it if it is
/// gzip. The path "-" is standard input.
class GzipInput {
 public:
  explicit GzipInput(const std::string& path);

  /// Appends up to `size` bytes, and returns false if there were none left. Throws if gzip data is
  /// cut off or damaged.
  bool append(std::size_t size, std::string& out);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Unknown for a pipe.
  [[nodiscard]] std::optional<Index> size() const { return size_; }
  /// How much of size() has been read; for a pipe, how much append() has given.
  [[nodiscard]] Index position() const;
  [[nodiscard]] bool is_compressed() const;

 private:
  std::string name_;
  std::optional<Index> size_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// The text of a file in runs of whole lines. It undoes gzip, UTF-16 and UTF-32, which it tells by
/// content, drops a byte-order mark, and refuses binary formats by name.
class TextStream {
 public:
  explicit TextStream(const std::string& path);

  /// Replaces `lines` with about `size` bytes that end in a line break. False at the end.
  bool read_lines(std::size_t size, std::string& lines);

  [[nodiscard]] const GzipInput& file() const { return file_; }
  /// How much of the file has been taken from disk.
  [[nodiscard]] Index bytes_read() const { return file_.position(); }
  /// "gzip", "UTF-16LE", both, or nothing.
  [[nodiscard]] std::string packaging() const;

 private:
  /// Appends about `size` bytes of UTF-8, and returns false if there were none left.
  bool append_text(std::size_t size, std::string& out);

  GzipInput file_;
  const char* wide_encoding_ = nullptr;
  std::string wide_;  ///< Bytes that wait to be converted.
  std::string rest_;  ///< Text after the last line break handed out.
};

}  // namespace shoal
