#include "io/tables/table_reader.h"

#include <algorithm>
#include <exception>
#include <set>

#include "base/append.h"
#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_reader.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "io/tables/column_types.h"
#include "io/tables/join_frames.h"
#include "io/tables/open_tables.h"
#include "io/tables/parquet.h"
#include "io/tables/partitions.h"
#include "io/tables/workbook.h"

namespace shoal {

struct TableReader::Part {
  const TableFile* file;
  CsvRequest request;
  Frame frame{};
  std::exception_ptr error{};

  [[nodiscard]] bool is_text() const { return file->format == TableFile::Format::text; }
  [[nodiscard]] bool shows(char decimal) const {
    return is_text() && std::ranges::count(frame.columns, decimal, &Column::decimal) > 0;
  }
};

TableReader::TableReader(const Listing& listing, std::string source,
                         std::optional<std::string> sheet, bool reread, ThreadPool& pool,
                         Meter& meter)
    : source_(std::move(source)),
      sheet_(std::move(sheet)),
      pool_(pool),
      meter_(meter),
      codec_(meter),
      left_out_(listing.others) {
  for (const Listing::File& listed : listing.tables)
    append(files_, open_tables(listed, reread || listing.tables.size() > 1, left_out_));
}

bool TableReader::has_workbook() const {
  return std::ranges::count(files_, TableFile::Format::workbook, &TableFile::format) > 0;
}

Frame TableReader::read(const CsvRequest& request) {
  Frame frame;
  if (files_.size() == 1) {
    frame = read_file(files_.front(), request);
    add_partition_columns(frame, std::array{&std::as_const(files_).front()}, request, pool_);
  } else {
    frame = join(read_parts(request), request);
  }
  if (!left_out_.empty()) {
    frame.warnings.push_back(fmt::format("{} left out, since the names are not those of tables: {}",
                                         count_of(std::ssize(left_out_), "file"),
                                         quote_some(left_out_, 3)));
  }
  return frame;
}

ByteSource TableReader::open_text(const TableFile& file, const CsvRequest& request) {
  if (file.format == TableFile::Format::text) return file.open();
  return open_sheet(file, sheet_, request.decimal.value_or('.'), codec_);
}

Frame TableReader::read_file(const TableFile& file, const CsvRequest& request) {
  using enum TableFile::Format;
  if (meter_.stop) fail("interrupted while reading {}", file.name);
  if (file.format == npy) return read_npy(file.path, request.missing, pool_, meter_);
  if (file.format == egb) return read_egb(file.path, request.missing, pool_, meter_);
  Frame frame;
  if (file.format == parquet) {
    frame = read_parquet(file, request, codec_, pool_, meter_);
  } else if (file.format == workbook) {
    CsvRequest own = request;
    own.separator = ',';
    own.encoding.reset();
    frame = read_csv(open_text(file, request), own, pool_, meter_);
    frame.parts = {{.source = frame.source, .unit = "row"}};
    std::erase(frame.notes, "separated by commas");
  } else {
    frame = read_csv(open_text(file, request), request, pool_, meter_);
  }
  frame.folder = file.folder;
  return frame;
}

void TableReader::attempt(Part& part) {
  try {
    part.frame = {};
    part.error = nullptr;
    part.frame = read_file(*part.file, part.request);
  } catch (const Error&) {
    if (meter_.stop || (!part.is_text() && part.file->format != TableFile::Format::workbook)) throw;
    part.error = std::current_exception();
  }
}

void TableReader::share_decimal_mark(std::span<Part> parts) {
  const auto any_shows = [&](char mark) {
    return std::ranges::any_of(parts, [&](const Part& part) { return part.shows(mark); });
  };
  // A point may be a guess, as in 1.234, but a comma never is.
  const char mark = any_shows(',') ? ',' : '.';
  if (!any_shows(mark)) return;
  for (Part& part : parts) {
    if (!part.is_text() || part.request.decimal || part.request.likely_decimal == mark) continue;
    if (!part.error && (mark == '.' || !part.shows('.'))) continue;
    part.request.likely_decimal = mark;
    attempt(part);
  }
}

bool TableReader::is_bare_header(const Part& part, const Frame& other) {
  constexpr std::size_t kLongest = std::size_t{1} << 20;
  std::string text = read_some(open_text(*part.file, part.request), kLongest);
  text.erase(text.find_last_not_of("\r\n\t ,;") + 1);
  const auto is_named = [&](const Column& column) {
    return column.kind == Column::Kind::skipped || text.find(column.name) != std::string::npos;
  };
  return text.empty() || (text.size() < kLongest && text.find_first_of("\r\n") == text.npos &&
                          std::ranges::all_of(other.data_columns(), is_named));
}

std::vector<TableReader::Part> TableReader::read_parts(const CsvRequest& request) {
  std::vector<Part> parts;
  for (const TableFile& file : files_) attempt(parts.emplace_back(Part{&file, request}));
  share_decimal_mark(parts);
  const auto has_rows = [](const Part& part) { return part.frame.rows > 0; };
  const auto filled = std::ranges::find_if(parts, has_rows);
  for (const Part& part : parts) {
    if (part.error && (filled == parts.end() || !is_bare_header(part, filled->frame)))
      std::rethrow_exception(part.error);
  }
  if (filled == parts.end()) fail("{} has no rows", source_);
  std::erase_if(parts, std::not_fn(has_rows));
  return parts;
}

Frame TableReader::join(std::vector<Part> parts, const CsvRequest& request) {
  std::vector<Frame> frames;
  std::vector<const TableFile*> files;
  for (Part& part : parts) {
    frames.push_back(std::move(part.frame));
    files.push_back(part.file);
  }
  std::vector<SharedColumn> columns = match_columns(frames);

  // A column that is text in one file is read as text from all, and then gets its type as a whole.
  std::vector<std::optional<char>> mixed(columns.size());  // With the numbers' decimal mark.
  std::set<std::size_t> again;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const std::vector<Index>& places = columns[c].places;
    bool has_text = false;
    for (std::size_t f = 0; f < places.size(); ++f)
      has_text = has_text || frames[f].columns[places[f]].kind == Column::Kind::text;
    for (std::size_t f = 0; has_text && f < places.size(); ++f) {
      const Column& own = frames[f].columns[places[f]];
      if (own.kind == Column::Kind::text) continue;
      if (own.decimal || !mixed[c]) mixed[c] = own.decimal.value_or('.');
      parts[f].request.as_text.push_back(own.name);
      again.insert(f);
    }
  }
  for (const std::size_t f : again) frames[f] = read_file(*files[f], parts[f].request);
  if (!again.empty()) columns = match_columns(frames);

  Frame whole = join_descriptions(frames);
  whole.source = source_;
  const Index empty = std::ssize(files_) - std::ssize(parts);
  whole.notes.insert(whole.notes.begin(),
                     count_of(std::ssize(files_), "file") +
                         (empty > 0 ? fmt::format(", {} with no rows", empty) : ""));
  mixed.resize(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    // Encog's networks see every bit of a record.
    Column column = join_column(frames, columns[c], request.exact || whole.layout);
    if (mixed[c] && column.kind == Column::Kind::text) {
      const Wanted wanted = wanted_columns({&column.name, 1}, request).front();
      column = type_as_csv(std::move(column), wanted, *mixed[c], request, pool_);
    }
    whole.columns.push_back(std::move(column));
  }
  add_partition_columns(whole, files, request, pool_);
  return whole;
}

}  // namespace shoal
