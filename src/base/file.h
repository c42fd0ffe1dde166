#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/index.h"

namespace shoal {

/// A file or pipe that is read once from its start. The path "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  /// Fills `buffer`, or as much of it as the file has left, and returns the count.
  std::size_t read(std::span<char> buffer);

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Unknown for a pipe.
  [[nodiscard]] std::optional<Index> size() const { return size_; }
  /// Gives its descriptor to the caller, who must close it.
  [[nodiscard]] int release() { return std::exchange(descriptor_, -1); }

 private:
  friend class MappedFile;

  std::string name_;
  int descriptor_ = -1;
  std::optional<Index> size_;
};

/// A regular file's bytes, read-only and aligned to a page. The system fetches and drops them as
/// it needs, so the file may be larger than memory.
class MappedFile {
 public:
  /// Whether this process may replace, remove or add to the file meanwhile. Windows then copies it.
  enum class Changes { none, allowed };

  explicit MappedFile(const InputFile& file, Changes changes = Changes::none);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  [[nodiscard]] std::string_view bytes() const { return {static_cast<char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_;
};

/// A file that appears whole or not at all: bytes go to a temporary file beside it, which commit()
/// flushes to disk and renames. It follows a symbolic link and keeps the old file's permissions.
/// A device or pipe, which cannot be replaced, is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  /// Removes the temporary file unless it was committed.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  /// Tries names beside the target until `create`, a system call, takes one.
  void name_temporary(const std::function<bool(const std::string&)>& create);
  [[noreturn]] void fail_with_errno() const;

  std::string path_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
};

/// Writes after the first `size` bytes of a file, in place of any others, and flushes that to disk.
/// If it throws, the file has those first bytes alone.
void append_to_file(const std::string& path, std::size_t size,
                    std::span<const std::string_view> pieces);

/// Over any file that has the new name.
void rename_file(const std::string& from, const std::string& to);

/// Throws what writing `path` would, and leaves nothing behind.
void check_writable(const std::string& path);

/// Whether both paths lead to one regular file, through links or standard input ("-").
bool same_file(const std::string& first, const std::string& second);

/// Whether `path` exists and is no regular file, such as /dev/null or a pipe.
bool is_special_file(const std::string& path);

/// None unless it is a regular file.
std::optional<Index> size_of_file(const std::string& path);

/// In the system's own unit; 0 if there is no such file.
Index time_of_change(const std::string& path);

/// Whether the name ends in `extension`, such as ".csv", in either letter case.
bool has_extension(std::string_view path, std::string_view extension);

/// Up to `count` bytes from the start of a regular file. Empty for anything else, so that a pipe
/// loses nothing.
std::string first_bytes(const std::string& path, std::size_t count);

}  // namespace shoal
