#include "base/file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

std::string last_error() {
  return std::generic_category().message(errno);
}

std::optional<FileStatus> status_of(const std::string& path) {
  FileStatus status{};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

/// Where a write to `path` lands, even if nothing is there yet.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// If it returns false, errno says why.
bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(0, count));
  }
  return true;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : printable(path)),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("cannot read {}: {}", name_, last_error());
  FileStatus status{};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

InputFile::~InputFile() {
  close(descriptor_);
}

std::size_t InputFile::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::read(descriptor_, buffer.data() + filled, buffer.size() - filled);
    if (count == 0) break;
    if (count > 0) {
      filled += count;
    } else if (errno != EINTR) {
      fail("cannot read {}: {}", name_, last_error());
    }
  }
  return filled;
}

MappedFile::MappedFile(const InputFile& file) : size_(file.size().value_or(0)) {
  if (!file.size()) fail("cannot map {} into memory: it is not a regular file", file.name());
  if (size_ == 0) return;
  start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor_, 0);
  if (start_ == MAP_FAILED) fail("cannot map {} into memory: {}", file.name(), last_error());
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(start_, size_);
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  if (is_special_file(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail_with_errno();
    return;
  }
  const auto old = status_of(path);
  if ((old || errno != ENOENT) && access(path.c_str(), W_OK) != 0) fail_with_errno();
  const fs::path target = follow_links(path);
  target_ = target;
  // A file with no name yet vanishes even if the process is killed. Not every file system has them.
  if (access("/proc/self/fd", F_OK) == 0) {
    descriptor_ =
        open((target.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    name_temporary([&](const char* name) {
      return descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    });
  }
  if (old) fchmod(descriptor_, old->st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail_with_errno();
}

void OutputFile::commit() {
  const bool replacing = !target_.empty();
  if (replacing && fsync(descriptor_) != 0) fail_with_errno();
  if (replacing && temporary_.empty()) {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    name_temporary([&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno();
  if (replacing && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno();
  temporary_.clear();
}

void OutputFile::name_temporary(const std::function<int(const char*)>& create) {
  for (int serial = 0; temporary_.empty(); ++serial) {
    const auto name =
        fs::path(target_).parent_path() / fmt::format(".shoal-{}-{}.tmp", getpid(), serial);
    if (create(name.c_str()) >= 0) {
      temporary_ = name;
    } else if (errno != EEXIST) {
      fail_with_errno();
    }
  }
}

void OutputFile::fail_with_errno() const {
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  std::string cause = last_error();
  if (is_full && !target_.empty())
    cause += status_of(target_) ? "; the old file is unchanged" : "; no file was made";
  fail("cannot write {}: {}", printable(path_), cause);
}

void append_to_file(const std::string& path, std::size_t size,
                    std::span<const std::string_view> pieces) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) fail("cannot write {}: {}", printable(path), last_error());
  const auto cut = [&] { return ftruncate(descriptor, static_cast<off_t>(size)) == 0; };
  const auto write = [&](std::string_view bytes) { return write_all(descriptor, bytes); };
  const bool is_done = cut() && std::ranges::all_of(pieces, write) && fdatasync(descriptor) == 0;
  const std::string cause = last_error();
  if (!is_done) cut();
  close(descriptor);
  if (!is_done) fail("cannot write {}: {}", printable(path), cause);
}

void check_writable(const std::string& path) {
  // Opening and closing a pipe would end its reader's input.
  std::error_code error;
  if (!fs::is_fifo(path, error)) const OutputFile probe(path);
}

bool same_file(const std::string& first, const std::string& second) {
  const auto a = status_of(first);
  const auto b = status_of(second);
  return a && b && S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_special_file(const std::string& path) {
  const auto status = status_of(path);
  return status && !S_ISREG(status->st_mode);
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {},
                            ascii_lower);
}

std::string first_bytes(const std::string& path, std::size_t count) {
  if (path == "-" || is_special_file(path) || access(path.c_str(), R_OK) != 0) return "";
  std::string bytes(count, '\0');
  bytes.resize(InputFile(path).read(bytes));
  return bytes;
}

}  // namespace shoal
