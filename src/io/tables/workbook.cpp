#include "io/tables/workbook.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_reader.h"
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

constexpr std::string_view kNoResult =
    "a formula has no saved result; open the workbook in a spreadsheet program, recalculate it "
    "and save it";

// codec_workbook.py writes the number 1.125 as 1125e-0003. It then has the same value under either
// decimal mark, and says nothing about the mark of the numbers that the sheet holds as text.

std::string without_point(std::string number) {
  const std::size_t point = number.find('.');
  number.erase(point, 1);
  return fmt::format("{}e-{:04}", number, number.size() - point);
}

/// Such a number as people write it. Any other cell stays as it is.
std::string with_point(std::string_view cell) {
  constexpr std::size_t kExponent = 6;
  const std::string_view end = cell.substr(cell.size() - std::min(cell.size(), kExponent));
  const bool fits = end.size() == kExponent && (end.starts_with("e-0") || end.starts_with("e+0"));
  const auto value = fits ? parse_double(cell) : std::nullopt;
  return value ? fmt::to_string(*value) : std::string(cell);
}

/// The same for the cells that a message quotes.
std::string with_points(std::string_view message) {
  std::string plain;
  while (!message.empty()) {
    const std::size_t end = std::min(message.find_first_of(", '"), message.size());
    plain += with_point(message.substr(0, end)).append(message.substr(end, 1));
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  return plain;
}

void restore_points(Frame& frame) {
  for (std::string& warning : frame.warnings) warning = with_points(warning);
  for (Column& column : frame.columns) {
    column.name = with_point(column.name);
    if (column.bad_cell) column.bad_cell->text = with_point(column.bad_cell->text);
    Dictionary texts;
    std::vector<Dictionary::Code> codes(column.texts.size());
    for (Index code = 0; code < column.texts.size(); ++code)
      codes[code] = texts.add(with_point(column.texts[code]));
    for (Dictionary::Code& code : column.codes) code = codes[code];
    column.texts = std::move(texts);
  }
}

/// A number in the header may be a column's name.
void add_names_without_point(std::vector<std::string>& names) {
  for (const std::string& name : std::vector(names)) {
    if (name.find('.') != std::string::npos && parse_double(name))
      names.push_back(without_point(name));
  }
}

}  // namespace

Sheet::Sheet(const TableFile& workbook, const std::optional<std::string>& name,
             CodecProcess& codec) {
  const HeldBytes bytes = workbook.hold();
  if (TableFile::format_of(bytes.bytes.substr(0, TableFile::kTellingBytes)) ==
      TableFile::Format::zip)
    check_unpacked_size(bytes, workbook);
  const Index memory = workbook.limit.memory();
  codec.begin("read_sheet", {bytes.bytes, name.value_or(""), fmt::to_string(memory)}, workbook.name,
              fmt::format("needs more memory than the limit of {} for a workbook of its size; "
                          "delete any cell that lies far from the table, or save the sheet as CSV",
                          size_in_words(memory)));
  name_ = fmt::format("sheet {} of {}", quote(codec.receive()), workbook.name);
  cells_beside_ = codec.receive_count();
  first_beside_ = codec.receive();
  without_result_ = codec.receive_values<Place>();
  std::string text;
  for (std::string more; !(more = codec.receive()).empty(); text += more)
    workbook.limit.check(static_cast<double>(text.size() + more.size()), workbook.name);
  codec.end();
  text_ = HeldBytes::of(std::move(text));
}

Frame Sheet::read(CsvRequest request, ThreadPool& pool, Meter& meter) const {
  request.separator = ',';
  request.encoding.reset();
  for (auto* names : {&request.as_text, &request.as_numbers, &request.as_found, &request.skipped})
    add_names_without_point(*names);
  Frame frame;
  try {
    frame = read_csv(open(), request, pool, meter);
  } catch (const Error& error) {
    if (without_result_.empty() || meter.stop) throw;
    fail("{}. In row {}, {}", error.what(), without_result_.front().line, kNoResult);
  }
  restore_points(frame);
  frame.parts = {{.source = frame.source, .unit = "row"}};
  std::erase(frame.notes, "separated by commas");
  check_formulas(frame);
  if (cells_beside_ > 0) {
    frame.warnings.push_back(
        fmt::format("{}: {} beside the table left out, from {} on; a column needs a header", name_,
                    count_of(cells_beside_, "cell"), first_beside_));
  }
  return frame;
}

void Sheet::check_formulas(Frame& frame) const {
  const Index first = frame.lines.front().line;
  const Index last = frame.lines.back().line + frame.rows - 1 - frame.lines.back().row;
  std::optional<Index> outside;
  for (const auto& [line, field] : without_result_) {
    if (field >= std::ssize(frame.columns)) continue;
    const Column& column = frame.columns[field];
    if (column.kind == Column::Kind::skipped) continue;
    if (line >= first && line <= last)
      fail("{}, row {}, column {}: {}", name_, line, quote(column.name), kNoResult);
    if (!outside) outside = line;
  }
  // It may only have been a title or a total.
  if (outside) {
    frame.warnings.push_back(
        fmt::format("{}, row {} is not read as data, but there {}", name_, *outside, kNoResult));
  }
}

}  // namespace shoal
