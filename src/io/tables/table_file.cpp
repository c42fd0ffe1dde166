#include "io/tables/table_file.h"

#include <algorithm>

#include "base/fail.h"
#include "base/file.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {

HeldBytes HeldBytes::of(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {owner, *owner};
}

HeldBytes HeldBytes::map(const std::string& path) {
  const auto owner = std::make_shared<const MappedFile>(InputFile(path));
  return {owner, owner->bytes()};
}

HeldBytes HeldBytes::drain(const ByteSource& source) {
  std::string all;
  for (std::string more; !(more = read_some(source, 1 << 16)).empty();) all += more;
  return of(std::move(all));
}

ByteSource HeldBytes::open(const std::string& name) const {
  const auto read = [rest = std::make_shared<HeldBytes>(*this)](std::span<char> room) {
    const std::size_t count = rest->bytes.copy(room.data(), room.size());
    rest->bytes.remove_prefix(count);
    return count;
  };
  return {.name = name, .read = read, .size = std::ssize(bytes)};
}

SizeLimit SizeLimit::of(Index stored, Index files) {
  return {std::max(kAnyFile / files, kRatio * stored)};
}

void SizeLimit::check(double size, const std::string& name) const {
  if (size <= static_cast<double>(bytes)) return;
  fail(
      "{} unpacks to {} or more, beyond the limit of {} for a file of its size, as a zip bomb "
      "would; if you trust it, give the table as plain CSV",
      name, size_in_words(static_cast<Index>(std::min(size, 0x1p62))), size_in_words(bytes));
}

Index SizeLimit::memory() const {
  return static_cast<Index>(std::min(static_cast<double>(kAnyFile + bytes), usable_memory()));
}

TableFile::Format TableFile::format_of(std::string_view start) {
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return Format::zip;
  if (start.starts_with("\xD0\xCF\x11\xE0")) return Format::workbook;  // Old, or encrypted.
  // A CSV file's first column may be called PAR1 or PARENT.
  const auto is_binary = [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); };
  const bool has_magic = start.starts_with("PAR1") || start.starts_with("PARE");
  return has_magic && std::ranges::any_of(start, is_binary) ? Format::parquet : Format::text;
}

HeldBytes TableFile::hold() const {
  return path.empty() ? HeldBytes::drain(open()) : HeldBytes::map(path);
}

std::string read_some(const ByteSource& source, std::size_t count) {
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  while (filled < count) {
    const std::size_t more = source.read(std::span(bytes).subspan(filled));
    if (more == 0) break;
    filled += more;
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace shoal
