#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/csv/byte_source.h"

namespace shoal {

/// A file's bytes in memory, or mapped into it.
struct HeldBytes {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  static HeldBytes of(std::string bytes);
  static HeldBytes map(const std::string& path);
  /// Reads all that is left.
  static HeldBytes drain(const ByteSource& source);

  [[nodiscard]] ByteSource open(const std::string& name) const;
};

/// How large a compressed file may become. Any file may reach kAnyFile, and a large one kRatio
/// times its size. Real tables shrink about 5 to 50 times, and a zip bomb about 1,000 times.
struct SizeLimit {
  static constexpr Index kAnyFile = Index{256} << 20;
  static constexpr Index kRatio = 200;

  Index bytes = 0;

  /// For one of `files` in an archive, which share kAnyFile.
  static SizeLimit of(Index stored, Index files = 1);
  /// Throws if `size` is beyond it.
  void check(double size, const std::string& name) const;
  /// What a process that decodes the file may hold.
  [[nodiscard]] Index memory() const;
};

/// One file that holds a table: on disk, in a pipe or in a zip archive.
struct TableFile {
  enum class Format { text, parquet, workbook, zip, npy, egb };
  static constexpr std::size_t kTellingBytes = 64;

  std::string name;                    ///< What messages call it.
  std::string path{};                  ///< Empty unless it can be opened by that again.
  std::function<ByteSource()> open{};  ///< A pipe's works only once, unless it was drained.
  Format format = Format::text;
  SizeLimit limit{};
  std::string folder{};  ///< Where paths in its cells start.
  /// The folders above it, for their `key=value` names: as the user gave them, and below those.
  std::string given_folders{};
  std::string found_folders{};
  bool was_found = false;  ///< In a folder or an archive, so the user did not name it.

  /// From the first kTellingBytes. A workbook may pass for a zip archive, which it is too.
  static Format format_of(std::string_view start);
  [[nodiscard]] HeldBytes hold() const;
};

/// Up to `count` more bytes.
std::string read_some(const ByteSource& source, std::size_t count);

}  // namespace shoal
