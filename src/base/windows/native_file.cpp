#include "base/native_file.h"

#include <algorithm>
#include <cerrno>
#include <cstddef>

#include <fcntl.h>
#include <io.h>

#include "base/paths.h"
#include "base/windows/win32.h"

namespace shoal::native {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Sets errno from the system's latest error, unless `is_done`, which it returns.
bool noted(bool is_done) {
  if (is_done) return true;
  const auto error = static_cast<int>(GetLastError());
  const std::error_condition usual = std::system_category().default_error_condition(error);
  errno = error == ERROR_SHARING_VIOLATION || error == ERROR_USER_MAPPED_FILE ? EBUSY
          : error == ERROR_INVALID_NAME                                       ? EINVAL
          : usual.category() == std::generic_category()                       ? usual.value()
                                                                              : EIO;
  return false;
}

HANDLE handle_of(int descriptor) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));  // NOLINT(performance-no-int-to-ptr)
}

int descriptor_of(HANDLE handle) {
  if (!noted(handle != INVALID_HANDLE_VALUE)) return -1;
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_NOINHERIT);
  if (descriptor < 0) CloseHandle(handle);
  return descriptor;
}

/// Beyond 260 characters the system takes only an absolute path with this mark.
std::wstring system_path(const std::string& path) {
  std::wstring given = win32::wide(path);
  std::wstring whole(GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), L'\0');
  if (whole.size() < MAX_PATH) return given;
  whole.resize(
      GetFullPathNameW(given.c_str(), static_cast<DWORD>(whole.size()), whole.data(), nullptr));
  if (whole.starts_with(LR"(\\?\)")) return whole;
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::optional<FileStatus> status_from(HANDLE handle) {
  const DWORD type = GetFileType(handle);
  if (type == FILE_TYPE_PIPE) return FileStatus{.kind = FileStatus::Kind::pipe};
  if (type == FILE_TYPE_CHAR) return FileStatus{};
  BY_HANDLE_FILE_INFORMATION own{};
  if (!noted(GetFileInformationByHandle(handle, &own) != 0)) return std::nullopt;
  const auto joined = [](std::uint64_t high, DWORD low) { return high << 32 | low; };
  const FILETIME changed = own.ftLastWriteTime;
  const bool is_folder = (own.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{
      .kind = is_folder ? FileStatus::Kind::other : FileStatus::Kind::regular,
      .size = static_cast<std::int64_t>(joined(own.nFileSizeHigh, own.nFileSizeLow)),
      .changed = static_cast<std::int64_t>(joined(changed.dwHighDateTime, changed.dwLowDateTime)),
      .identity = {own.dwVolumeSerialNumber, joined(own.nFileIndexHigh, own.nFileIndexLow)}};
}

void* copy_of_file(int descriptor, std::size_t size) {
  auto* const start = static_cast<char*>(VirtualAlloc(nullptr, size, MEM_COMMIT, PAGE_READWRITE));
  if (!noted(start != nullptr)) return nullptr;
  _lseeki64(descriptor, 0, SEEK_SET);
  for (std::span room(start, size); !room.empty();) {
    errno = EIO;
    const std::int64_t count = read_some(descriptor, room);
    if (count <= 0) {
      VirtualFree(start, 0, MEM_RELEASE);
      return nullptr;
    }
    room = room.subspan(count);
  }
  return start;
}

}  // namespace

int open_file(const std::string& path, Access access) {
  const int descriptor = descriptor_of(
      CreateFileW(system_path(path).c_str(), access == Access::read ? GENERIC_READ : GENERIC_WRITE,
                  kShareAll, nullptr, access == Access::create ? CREATE_NEW : OPEN_EXISTING,
                  FILE_ATTRIBUTE_NORMAL, nullptr));
  if (descriptor < 0 && errno == EACCES && is_folder(path)) errno = EISDIR;
  return descriptor;
}

int open_standard_input() {
  HANDLE own = INVALID_HANDLE_VALUE;
  const bool is_done = DuplicateHandle(GetCurrentProcess(), handle_of(0), GetCurrentProcess(), &own,
                                       0, FALSE, DUPLICATE_SAME_ACCESS) != 0;
  return descriptor_of(is_done ? own : INVALID_HANDLE_VALUE);
}

int open_unnamed(const std::string& /*folder*/) {
  return -1;
}

bool name_unnamed(int /*descriptor*/, const std::string& /*path*/) {
  errno = ENOSYS;
  return false;
}

bool close_file(int descriptor) {
  return _close(descriptor) == 0;
}

std::optional<FileStatus> status_of(const std::string& path) {
  if (path_text(to_path(path)).starts_with("//./pipe/"))
    return FileStatus{.kind = FileStatus::Kind::pipe};
  HANDLE opened = CreateFileW(system_path(path).c_str(), 0, kShareAll, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (!noted(opened != INVALID_HANDLE_VALUE)) return std::nullopt;
  return status_from(win32::Handle(opened).get());
}

std::optional<FileStatus> status_of(int descriptor) {
  return status_from(handle_of(descriptor));
}

bool may_write(const std::string& path) {
  // This also finds a file that a spreadsheet holds open, before the job and not after it.
  const int descriptor = open_file(path, Access::write);
  return descriptor >= 0 && close_file(descriptor);
}

void set_permissions(int /*descriptor*/, unsigned /*permissions*/) {}

std::int64_t read_some(int descriptor, std::span<char> room) {
  return _read(descriptor, room.data(), static_cast<unsigned>(std::min(room.size(), kMostMoved)));
}

std::int64_t write_some(int descriptor, std::string_view bytes) {
  return _write(descriptor, bytes.data(),
                static_cast<unsigned>(std::min(bytes.size(), kMostMoved)));
}

bool truncate_file(int descriptor, std::int64_t size) {
  return _lseeki64(descriptor, size, SEEK_SET) == size &&
         noted(SetEndOfFile(handle_of(descriptor)) != 0);
}

bool sync_file(int descriptor) {
  return noted(FlushFileBuffers(handle_of(descriptor)) != 0);
}

bool rename_file(const std::string& from, const std::string& to) {
  // A virus scanner or an indexer holds a new file open for a moment.
  constexpr int kTries = 40;
  for (int tries = 1;; ++tries) {
    if (noted(MoveFileExW(system_path(from).c_str(), system_path(to).c_str(),
                          MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0))
      return true;
    if (tries == kTries || (errno != EACCES && errno != EBUSY)) return false;
    Sleep(50);
  }
}

void* map_file(int descriptor, std::size_t size, bool may_change) {
  if (may_change) return copy_of_file(descriptor, size);
  const win32::Handle mapping(
      CreateFileMappingW(handle_of(descriptor), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* const start = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  noted(start != nullptr);
  return start;
}

void unmap_file(void* start, std::size_t /*size*/) {
  if (UnmapViewOfFile(start) == 0) VirtualFree(start, 0, MEM_RELEASE);
}

int process_id() {
  return static_cast<int>(GetCurrentProcessId());
}

}  // namespace shoal::native
