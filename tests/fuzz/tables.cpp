// The targets that read a table, or a cell of one.

#include <cmath>

#include "base/encoding.h"
#include "base/text.h"
#include "fuzz/target.h"
#include "io/csv/csv_cursor.h"
#include "io/csv/csv_reader.h"
#include "io/csv/csv_writer.h"
#include "io/dates/civil.h"
#include "io/dates/dates.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "io/npy/npy_header.h"
#include "shoal/train.h"
#include "support/files.h"

namespace shoal::fuzz {
namespace {

template <class Request>
Frame read_with(Frame (*reader)(const std::string&, const Request&, ThreadPool&, Meter&),
                std::string_view bytes, const Request& request) {
  ThreadPool pool(1);
  Meter meter;
  return reader(file_of(bytes), request, pool, meter);
}

/// An input's size chooses its options, so that a seed is a plain file.
CsvRequest request_for(std::size_t size) {
  CsvRequest request;
  request.every_row = size % 2 == 0;
  request.exact = size % 3 == 0;
  if (size % 5 < 2) {
    request.as_text = {"id", "t"};
    request.as_numbers = {"y"};
    request.skip_others = size % 5 == 0;
  }
  if (size % 7 == 0) request.header_line = size / 7 % 3;
  if (size % 11 == 0) request.decimal = ',';
  if (size % 17 == 0) request.encoding = "shift_jis";
  if (size % 13 == 0) request.missing = MissingMarks({"-1", "x"});
  return request;
}

/// It reads every cell, and checks that what it writes has the frame's shape and no formula.
std::string written(const Frame& frame) {
  Frame shown = frame;
  std::erase_if(shown.columns, [](const Column& c) { return c.kind == Column::Kind::skipped; });
  for (const Column& column : shown.columns) {
    expect((column.kind == Column::Kind::text ? std::ssize(column.codes) : column.number_count()) ==
               frame.rows,
           "each column has every row");
    expect(!column.bad_cell || column.bad_cell->row < frame.rows, "a bad cell is in a row");
  }
  if (shown.columns.empty()) return "";
  std::string text;
  write_csv(shown, [&](std::string_view piece) { text += piece; });
  Index records = 0;
  std::vector<std::string> fields;
  for (CsvCursor cursor(text, ','); !cursor.done(); ++records) {
    expect(cursor.read_record(fields) == CsvCursor::Then::record &&
               fields.size() == shown.columns.size(),
           "each written row has every column");
    for (const std::string& field : fields)
      expect(field.size() < 2 || field.find_first_of("=@") != 0, "no formula is written");
  }
  expect(records == frame.rows + 1, "each row is written");
  return text;
}

/// The sanitizer sees no bounds within a mapped page.
void check_mapped(const Frame& frame) {
  const std::string_view file = frame.file->bytes();
  for (const Column& column : frame.columns) {
    const MappedNumbers& cells = column.mapped;
    expect(cells.count == 0 ||
               (cells.first > file.data() &&
                cells.first + (cells.count - 1) * cells.stride < file.data() + file.size()),
           "a column lies within its file");
  }
  written(frame);
}

MissingMarks marks_for(std::string_view bytes) {
  return bytes.ends_with('\0') ? MissingMarks({"1"}) : MissingMarks();
}

}  // namespace

void csv(std::string_view bytes) {
  const CsvRequest request = request_for(bytes.size());
  const Frame frame = read_with(read_csv, bytes, request);
  for (const std::string& warning : frame.warnings) expect_printable(warning);
  const std::string text = written(frame);
  if (bytes.size() % 4 != 0 || bytes.starts_with("\x1F\x8B")) return;
  expect(test::error_of([&] {
           expect(written(read_with(read_csv, test::gzip(bytes), request)) == text,
                  "gzip changes no cell");
         }) == "no error",
         "gzip makes no file unreadable");
}

void cell(std::string_view bytes) {
  for (const char mark : {'.', ','}) {
    const auto value = parse_number(bytes, mark);
    if (!value) continue;
    expect(std::isfinite(*value) && is_number(bytes), "a number is finite");
    if (std::abs(*value) > Packed::kLargest) continue;
    const double again = parse_number(format_number(*value), '.').value_or(NAN);
    expect(std::abs(again - *value) <= 1e-9 * std::abs(*value), "a written number reads back");
  }
  for (const DateOrder order : kEveryDateOrder) {
    expect(std::isfinite(parse_date(bytes, order).value_or(0)), "a date is finite");
    auto stamp = parse_stamp(bytes, order, DateUse::time);
    if (!stamp) continue;
    const auto week = stamp->moment.week;
    const auto monday = week ? monday_of(*week, stamp->style.weeks) : std::nullopt;
    if (week && !monday) continue;  // Another numbering has it.
    const std::int64_t micros = monday ? *monday * civil::kDay : stamp->moment.micros;
    // Its last hour can carry a year beyond those that its style is read for.
    const Index year = civil::date_of(civil::day_of(micros)).year;
    if (year > (stamp->style.mark.empty() ? 2199 : 9999)) continue;
    stamp->style.widen(micros);
    const std::string text = stamp->style.write(micros);
    const auto again = parse_stamp(text, order, DateUse::time);
    expect(again && again->moment == stamp->moment, text + " is the time that was read");
  }
  static_cast<void>(parse_time_of_day(bytes));
  const std::string key = fold(bytes);
  if (is_utf8(bytes)) expect(fold(canonical(bytes)) == key, "a name meets its canonical spelling");
  expect_printable(quote(bytes));
  static_cast<void>(parse_date_order(bytes));
}

void train(std::string_view bytes) {
  Options options{
      {"target", "y"}, {"net", "none"}, {"epochs", "0"}, {"threads", "1"}, {"device", "cpu"}};
  if (bytes.starts_with("id,")) options.set("by", "id");
  const std::string_view header = bytes.substr(0, bytes.find('\n'));
  if (header.ends_with(",t")) options.set("time", "t");
  if (header.ends_with(",year,part")) options.set("time", "year,part");
  const std::filesystem::path file = file_of(bytes);
  const Training training = shoal::train(file, options);
  expect_printable(training.report.text());
  for (const std::string& warning : training.report.warnings()) expect_printable(warning);
  static_cast<void>(options.values().contains("time") ? training.model.forecast(file, options)
                                                      : training.model.predict(file, options));
}

void egb(std::string_view bytes) {
  const Frame frame = read_with(read_egb, bytes, marks_for(bytes));
  expect(frame.layout->offset(frame.rows, 0) == std::ssize(bytes), "the records fill the file");
  check_mapped(frame);
}

void npy(std::string_view bytes) {
  // From the heap first, whose bounds are checked.
  expect(NpyHeader::parse(bytes, "it").size <= std::ssize(bytes), "the header is within the file");
  check_mapped(read_with(read_npy, bytes, marks_for(bytes)));
}

}  // namespace shoal::fuzz
