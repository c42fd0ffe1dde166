#include "base/file.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/fail.h"
#include "base/file_names.h"
#include "base/native_file.h"
#include "base/paths.h"
#include "base/text.h"

namespace shoal {
namespace {

using Kind = native::FileStatus::Kind;

/// The cause in errno, after a call that was given `path`, if any.
std::string last_error(std::string_view path = {}) {
  const int error = errno;
  if (error == EINVAL && has_reserved_character(path))
    return fmt::format("Windows allows none of {} in a name", kReservedOnWindows);
  return std::generic_category().message(error);
}

std::optional<native::FileStatus> status_of(const std::string& path) {
  return path == "-" ? native::status_of(0) : native::status_of(path);
}

/// Where a write to `path` lands, even if nothing is there yet.
std::string follow_links(std::string path) {
  constexpr int kMostLinks = 40;
  for (int i = 0; i < kMostLinks; ++i) {
    const std::optional<std::string> target = link_target(path);
    if (!target) break;
    path = join_paths(folder_of(path), *target);
  }
  return path;
}

/// If it returns false, errno says why.
bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const Index count = native::write_some(descriptor, bytes);
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<Index>(0, count));
  }
  return true;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : printable(path)) {
  descriptor_ =
      path == "-" ? native::open_standard_input() : native::open_file(path, native::Access::read);
  if (descriptor_ < 0) fail("cannot read {}: {}", name_, last_error(path));
  const auto status = native::status_of(descriptor_);
  if (status && status->kind == Kind::regular) size_ = status->size;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) native::close_file(descriptor_);
}

std::size_t InputFile::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const Index count = native::read_some(descriptor_, buffer.subspan(filled));
    if (count == 0) break;
    if (count > 0) {
      filled += count;
    } else if (errno != EINTR) {
      fail("cannot read {}: {}", name_, last_error());
    }
  }
  return filled;
}

MappedFile::MappedFile(const InputFile& file, Changes changes) : size_(file.size().value_or(0)) {
  if (!file.size()) fail("cannot map {} into memory: it is not a regular file", file.name());
  if (size_ == 0) return;
  start_ = native::map_file(file.descriptor_, size_, changes == Changes::allowed);
  if (start_ == nullptr) fail("cannot map {} into memory: {}", file.name(), last_error());
}

MappedFile::~MappedFile() {
  if (size_ > 0) native::unmap_file(start_, size_);
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  if (is_special_file(path)) {
    descriptor_ = native::open_file(path, native::Access::write);
    if (descriptor_ < 0) fail_with_errno();
    return;
  }
  if (has_reserved_character(path)) {
    errno = EINVAL;
    fail_with_errno();
  }
  const auto old = status_of(path);
  if ((old || errno != ENOENT) && !native::may_write(path)) fail_with_errno();
  target_ = follow_links(path);
  descriptor_ = native::open_unnamed(folder_of(target_));
  if (descriptor_ < 0) {
    name_temporary([&](const std::string& name) {
      descriptor_ = native::open_file(name, native::Access::create);
      return descriptor_ >= 0;
    });
  }
  if (old) native::set_permissions(descriptor_, old->permissions);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) native::close_file(descriptor_);
  if (!temporary_.empty()) remove_file(temporary_);
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail_with_errno();
}

void OutputFile::commit() {
  const bool replacing = !target_.empty();
  if (replacing && !native::sync_file(descriptor_)) fail_with_errno();
  if (replacing && temporary_.empty())
    name_temporary(
        [&](const std::string& name) { return native::name_unnamed(descriptor_, name); });
  if (!native::close_file(std::exchange(descriptor_, -1))) fail_with_errno();
  if (replacing && !native::rename_file(temporary_, target_)) fail_with_errno();
  temporary_.clear();
}

void OutputFile::name_temporary(const std::function<bool(const std::string&)>& create) {
  for (int serial = 0; temporary_.empty(); ++serial) {
    const std::string name = join_paths(
        folder_of(target_), fmt::format(".shoal-{}-{}.tmp", native::process_id(), serial));
    if (create(name)) {
      temporary_ = name;
    } else if (errno != EEXIST) {
      fail_with_errno();
    }
  }
}

void OutputFile::fail_with_errno() const {
  bool is_full = errno == ENOSPC || errno == EFBIG;
#ifdef EDQUOT
  is_full = is_full || errno == EDQUOT;
#endif
  std::string cause = last_error(path_);
  if (is_full && !target_.empty())
    cause += status_of(target_) ? "; the old file is unchanged" : "; no file was made";
  fail("cannot write {}: {}", printable(path_), cause);
}

void append_to_file(const std::string& path, std::size_t size,
                    std::span<const std::string_view> pieces) {
  const int descriptor = native::open_file(path, native::Access::write);
  if (descriptor < 0) fail("cannot write {}: {}", printable(path), last_error());
  const auto cut = [&] { return native::truncate_file(descriptor, static_cast<Index>(size)); };
  const auto write = [&](std::string_view bytes) { return write_all(descriptor, bytes); };
  const bool is_done = cut() && std::ranges::all_of(pieces, write) && native::sync_file(descriptor);
  const std::string cause = last_error();
  if (!is_done) cut();
  native::close_file(descriptor);
  if (!is_done) fail("cannot write {}: {}", printable(path), cause);
}

void rename_file(const std::string& from, const std::string& to) {
  if (!native::rename_file(from, to))
    fail("cannot rename {} to {}: {}", printable(from), printable(to), last_error());
}

void check_writable(const std::string& path) {
  // Opening and closing a pipe would end its reader's input.
  const auto status = native::status_of(path);
  if (!status || status->kind != Kind::pipe) const OutputFile probe(path);
}

bool same_file(const std::string& first, const std::string& second) {
  const auto a = status_of(first);
  const auto b = status_of(second);
  return a && b && a->kind == Kind::regular && a->identity == b->identity;
}

bool is_special_file(const std::string& path) {
  const auto status = status_of(path);
  return status && status->kind != Kind::regular;
}

std::optional<Index> size_of_file(const std::string& path) {
  const auto status = native::status_of(path);
  return status && status->kind == Kind::regular ? std::optional(status->size) : std::nullopt;
}

Index time_of_change(const std::string& path) {
  return native::status_of(path).value_or(native::FileStatus()).changed;
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {},
                            ascii_lower);
}

std::string first_bytes(const std::string& path, std::size_t count) {
  if (path == "-" || is_special_file(path)) return "";
  try {
    std::string bytes(count, '\0');
    bytes.resize(InputFile(path).read(bytes));
    return bytes;
  } catch (const Error&) {
    return "";  // Whoever reads the file says why.
  }
}

}  // namespace shoal
