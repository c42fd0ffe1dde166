#include "io/csv/byte_source.h"

#include <cerrno>
#include <memory>
#include <string_view>
#include <system_error>

#include <zlib.h>

#include "base/fail.h"
#include "base/file.h"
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
  InputFile input(path);
  const std::string name = input.name();
  const std::shared_ptr<gzFile_s> file(gzdopen(input.release(), "rb"), gzclose);
  if (!file) throw std::bad_alloc();
  gzbuffer(file.get(), 64 << 10);

  ByteSource source{
      .name = name,
      .read = [file, name](std::span<char> room) { return read_gzip(file.get(), name, room); },
      .packaging = gzdirect(file.get()) == 0 ? "gzip" : ""};
  if (input.size()) {
    source.size = input.size();
    source.position = [file] { return Index{gzoffset(file.get())}; };
  }
  return source;
}

}  // namespace shoal
