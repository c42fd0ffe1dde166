// What file.cpp needs of each system. A descriptor is the C library's. A call that fails returns
// -1, false, null or none, and errno says why. Programs that this one starts inherit no file.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace shoal::native {

/// At one call. Windows and macOS refuse counts that do not fit an int.
inline constexpr std::size_t kMostMoved = std::size_t{1} << 26;

enum class Access { read, write, create };

struct FileStatus {
  enum class Kind { regular, pipe, other };

  Kind kind = Kind::other;
  std::int64_t size = 0;
  std::int64_t changed = 0;                 ///< In the system's own unit of time.
  std::array<std::uint64_t, 2> identity{};  ///< Its volume, and its number there.
  unsigned permissions = 0;
};

/// `create` fails with EEXIST if the name is taken. Others may rename or remove the file meanwhile.
int open_file(const std::string& path, Access access);
int open_standard_input();
/// A new file in that folder, which vanishes with the process unless it is given a name. Only some
/// file systems of Linux have them.
int open_unnamed(const std::string& folder);
bool name_unnamed(int descriptor, const std::string& path);
bool close_file(int descriptor);

/// It follows links, and opens no pipe.
std::optional<FileStatus> status_of(const std::string& path);
std::optional<FileStatus> status_of(int descriptor);
bool may_write(const std::string& path);
void set_permissions(int descriptor, unsigned permissions);

/// These two return how many bytes they moved.
std::int64_t read_some(int descriptor, std::span<char> room);
std::int64_t write_some(int descriptor, std::string_view bytes);
/// Later writes go to its new end.
bool truncate_file(int descriptor, std::int64_t size);
/// Waits until the disk has its bytes.
bool sync_file(int descriptor);
/// In one step, over any file that has the new name.
bool rename_file(const std::string& from, const std::string& to);

/// `size` is above 0. Windows cannot replace, shorten or remove a file while it is mapped, so there
/// one that `may_change` is read into memory.
void* map_file(int descriptor, std::size_t size, bool may_change);
void unmap_file(void* start, std::size_t size);

int process_id();

}  // namespace shoal::native
