#include "base/native_file.h"

#include <algorithm>
#include <cstdio>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace shoal::native {
namespace {

FileStatus status_from(const struct stat& own) {
#ifdef __APPLE__
  const timespec changed = own.st_mtimespec;
#else
  const timespec changed = own.st_mtim;
#endif
  return {.kind = S_ISREG(own.st_mode)    ? FileStatus::Kind::regular
                  : S_ISFIFO(own.st_mode) ? FileStatus::Kind::pipe
                                          : FileStatus::Kind::other,
          .size = own.st_size,
          .changed = static_cast<std::int64_t>(changed.tv_sec * 1'000'000'000ULL + changed.tv_nsec),
          .identity = {static_cast<std::uint64_t>(own.st_dev), own.st_ino},
          .permissions = own.st_mode & 0777U};
}

}  // namespace

int open_file(const std::string& path, Access access) {
  const int flags = access == Access::read    ? O_RDONLY
                    : access == Access::write ? O_WRONLY
                                              : O_WRONLY | O_CREAT | O_EXCL;
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

int open_standard_input() {
  return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

int open_unnamed([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", F_OK) == 0)
    return open(folder.empty() ? "." : folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
#endif
  return -1;
}

bool name_unnamed(int descriptor, const std::string& path) {
  const std::string self = "/proc/self/fd/" + std::to_string(descriptor);
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool close_file(int descriptor) {
  return close(descriptor) == 0;
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat own {};
  return stat(path.c_str(), &own) == 0 ? std::optional(status_from(own)) : std::nullopt;
}

std::optional<FileStatus> status_of(int descriptor) {
  struct stat own {};
  return fstat(descriptor, &own) == 0 ? std::optional(status_from(own)) : std::nullopt;
}

bool may_write(const std::string& path) {
  return access(path.c_str(), W_OK) == 0;
}

void set_permissions(int descriptor, unsigned permissions) {
  fchmod(descriptor, permissions);
}

std::int64_t read_some(int descriptor, std::span<char> room) {
  return read(descriptor, room.data(), std::min(room.size(), kMostMoved));
}

std::int64_t write_some(int descriptor, std::string_view bytes) {
  return write(descriptor, bytes.data(), std::min(bytes.size(), kMostMoved));
}

bool truncate_file(int descriptor, std::int64_t size) {
  return ftruncate(descriptor, size) == 0 && lseek(descriptor, size, SEEK_SET) == size;
}

bool sync_file(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync() leaves the bytes in the drive's cache. Not every file system has this.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0;
}

bool rename_file(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

void* map_file(int descriptor, std::size_t size, bool /*may_change*/) {
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  return start != MAP_FAILED ? start : nullptr;
}

void unmap_file(void* start, std::size_t size) {
  munmap(start, size);
}

int process_id() {
  return getpid();
}

}  // namespace shoal::native
