#include "io/csv/byte_source.h"

#include <cerrno>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

std::size_t read_gzip(gzFile file, const std::string& name, std::span<char> room) {
  const std::size_t count = gzfread(room.data(), 1, room.size(), file);
  int status = Z_OK;
  const std::string_view message = gzerror(file, &status);
  if (status == Z_OK) return count;
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status == Z_BUF_ERROR)
    fail("{} is cut off: its gzip data ends early; copy or compress it again", name);
  const std::string_view cause = message.substr(message.rfind(": ") + 2);  // After the path.
  if (status == Z_ERRNO) fail("cannot read {}: {}", name, cause);
  fail("{} is a damaged gzip file ({}); copy or compress it again", name, cause);
}

}  // namespace

ByteSource open_bytes(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : printable(path);
  const std::shared_ptr<gzFile_s> file(path == "-"
                                           ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")
                                           : gzopen(path.c_str(), "rbe"),
                                       gzclose);
  if (!file) fail("cannot read {}: {}", name, std::generic_category().message(errno));
  gzbuffer(file.get(), 64 << 10);

  ByteSource source{
      .name = name,
      .read = [file, name](std::span<char> room) { return read_gzip(file.get(), name, room); },
      .packaging = gzdirect(file.get()) == 0 ? "gzip" : ""};
  std::error_code error;
  const auto size = std::filesystem::file_size(path == "-" ? "/dev/stdin" : path, error);
  if (!error) {
    source.size = size;
    source.position = [file] { return Index{gzoffset(file.get())}; };
  }
  return source;
}

}  // namespace shoal
