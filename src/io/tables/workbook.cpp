#include "io/tables/workbook.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/tables/zip_archive.h"

namespace shoal {
namespace {

/// calamine unpacks a part to its end, whatever size that declares, so each is measured first.
void check_unpacked_size(const HeldBytes& bytes, const TableFile& workbook) {
  const ZipArchive archive(bytes, workbook.name);
  double size = 0;
  for (const ZipArchive::Member& part : archive.members()) size += static_cast<double>(part.size);
  workbook.limit.check(size, workbook.name);
  std::string room(1 << 16, '\0');
  for (const ZipArchive::Member& part : archive.members()) {
    for (const ByteSource source = archive.open(part); source.read(room) > 0;) {
    }
  }
}

}  // namespace

ByteSource open_sheet(const TableFile& workbook, const std::optional<std::string>& sheet,
                      char decimal, CodecProcess& codec) {
  const HeldBytes bytes = workbook.hold();
  if (TableFile::format_of(bytes.bytes.substr(0, TableFile::kTellingBytes)) ==
      TableFile::Format::zip)
    check_unpacked_size(bytes, workbook);
  const Index memory = workbook.limit.memory();
  codec.begin("read_sheet",
              {bytes.bytes, sheet.value_or(""), {&decimal, 1}, fmt::to_string(memory)},
              workbook.name,
              fmt::format("needs more memory than the limit of {} for a workbook of its size; "
                          "delete any cell that lies far from the table, or save the sheet as CSV",
                          size_in_words(memory)));
  const std::string name = fmt::format("sheet {} of {}", quote(codec.receive()), workbook.name);
  std::string text;
  for (std::string more; !(more = codec.receive()).empty(); text += more)
    workbook.limit.check(static_cast<double>(text.size() + more.size()), workbook.name);
  codec.end();
  return HeldBytes::of(std::move(text)).open(name);
}

}  // namespace shoal
