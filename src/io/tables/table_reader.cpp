#include "io/tables/table_reader.h"

#include <algorithm>
#include <exception>
#include <set>

#include "base/append.h"
#include "base/encoding.h"
#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_layout.h"
#include "io/csv/csv_reader.h"
#include "io/csv/text_stream.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "io/tables/column_types.h"
#include "io/tables/join_frames.h"
#include "io/tables/open_tables.h"
#include "io/tables/parquet.h"
#include "io/tables/partitions.h"
#include "io/tables/workbook.h"

namespace shoal {
namespace {

/// Those of `wanted` that are among `names`.
std::set<std::string> names_among(std::span<const std::string> wanted,
                                  std::span<const std::string> names) {
  const ColumnFinder finder(names);
  std::set<std::string> found;
  for (const std::string& name : wanted) {
    if (finder.find(name)) found.insert(name);
  }
  return found;
}

/// Whether two files share too few columns to be parts of one table.
bool is_other_table(std::span<const std::string> own, std::span<const std::string> table) {
  // A part may have lost its header.
  if (own.size() == table.size() && own.back() == fmt::format("column{}", own.size())) return false;
  const std::size_t shared = names_among(own, table).size();
  return 2 * shared <= own.size() && 2 * shared < table.size();
}

}  // namespace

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
  if (!other_tables_.empty()) {
    frame.warnings.push_back(
        fmt::format("{} left out, since the columns are those of another table: {}",
                    count_of(std::ssize(other_tables_), "file"), quote_some(other_tables_, 3)));
  }
  return frame;
}

ByteSource TableReader::open_text(const TableFile& file) {
  if (file.format == TableFile::Format::text) return file.open();
  return Sheet(file, sheet_, codec_).open();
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
    frame = Sheet(file, sheet_, codec_).read(request, pool_, meter_);
  } else {
    frame = read_csv(file.open(), request, pool_, meter_);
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
  std::string text = read_some(open_text(*part.file), kLongest);
  text.erase(text.find_last_not_of("\r\n\t ,;") + 1);
  const auto is_named = [&](const Column& column) {
    return column.kind == Column::Kind::skipped || text.find(column.name) != std::string::npos;
  };
  return text.empty() || (text.size() < kLongest && text.find_first_of("\r\n") == text.npos &&
                          std::ranges::all_of(other.data_columns(), is_named));
}

std::vector<std::string> TableReader::names_in(const Part& part) {
  if (!part.error) return part.frame.names();
  try {
    TextStream stream(open_text(*part.file), part.request);
    std::string start;
    stream.read_lines(std::size_t{1} << 18, start);
    if (!is_utf8(start)) return {};
    return find_layout(start, part.request, part.file->name).names;
  } catch (const Error&) {
    return {};  // The part's own error says why.
  }
}

void TableReader::leave_out_other_tables(std::vector<Part>& parts, const CsvRequest& request) {
  other_tables_.clear();
  std::vector<std::string> wanted = request.as_text;
  append(wanted, request.as_numbers);
  append(wanted, request.as_found);
  std::vector<std::vector<std::string>> names;
  std::vector<std::size_t> counts;
  std::set<std::string> in_any;  // Folders' names may give the rest.
  for (const Part& part : parts) {
    std::set<std::string> own = names_among(wanted, names.emplace_back(names_in(part)));
    counts.push_back(own.size());
    in_any.merge(own);
  }
  const auto complete = std::ranges::find(counts, in_any.size());
  if (complete == counts.end()) return;
  std::vector<Part> kept;
  for (std::size_t f = 0; f < parts.size(); ++f) {
    if (parts[f].file->was_found && counts[f] < *complete && !names[f].empty() &&
        is_other_table(names[f], names[complete - counts.begin()])) {
      other_tables_.push_back(parts[f].file->name);
    } else {
      kept.push_back(std::move(parts[f]));
    }
  }
  parts = std::move(kept);
}

std::vector<TableReader::Part> TableReader::read_parts(const CsvRequest& request) {
  std::vector<Part> parts;
  for (const TableFile& file : files_) attempt(parts.emplace_back(Part{&file, request}));
  leave_out_other_tables(parts, request);
  share_decimal_mark(parts);
  const auto has_rows = [](const Part& part) { return part.frame.rows > 0; };
  const auto filled = std::ranges::find_if(parts, has_rows);
  for (const Part& part : parts) {
    if (!part.error || (filled != parts.end() && is_bare_header(part, filled->frame))) continue;
    try {
      std::rethrow_exception(part.error);
    } catch (const Error& error) {
      if (filled == parts.end() || !part.file->was_found) throw;
      fail(
          "{}. If that file is no part of the table, unpack any archive, and name only the files "
          "that you need",
          error.what());
    }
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
  const Index read = std::ssize(files_) - std::ssize(other_tables_);
  const Index empty = read - std::ssize(parts);
  whole.notes.insert(
      whole.notes.begin(),
      count_of(read, "file") + (empty > 0 ? fmt::format(", {} with no rows", empty) : ""));
  mixed.resize(columns.size());
  std::vector<std::string> numeric;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    // Encog's networks see every bit of a record.
    Column column = join_column(frames, columns[c], request.exact || whole.layout);
    if (mixed[c] && column.kind == Column::Kind::text) {
      const Wanted wanted = wanted_columns({&column.name, 1}, request).front();
      column = type_as_csv(std::move(column), wanted, *mixed[c], request, pool_);
      if (column.kind == Column::Kind::numbers) numeric.push_back(column.name);
    }
    whole.columns.push_back(std::move(column));
  }
  // As text, the numbers of a workbook or a Parquet file have a point, whatever the others' mark.
  if (!numeric.empty() && !std::ranges::all_of(parts, &Part::is_text))
    reread_numbers(parts, numeric, whole);
  add_partition_columns(whole, files, request, pool_);
  return whole;
}

void TableReader::reread_numbers(std::span<Part> parts, std::span<const std::string> names,
                                 Frame& whole) {
  const ColumnFinder finder(names);
  std::vector<Frame> frames;
  for (Part& part : parts) {
    std::erase_if(part.request.as_text,
                  [&](const std::string& name) { return finder.find(name).has_value(); });
    part.request.as_numbers.insert(part.request.as_numbers.end(), names.begin(), names.end());
    frames.push_back(read_file(*part.file, part.request));
  }
  for (const SharedColumn& shared : match_columns(frames)) {
    if (!finder.find(shared.name)) continue;
    Column column = join_column(frames, shared, parts.front().request.exact);
    const auto old = std::ranges::find(whole.columns, column.name, &Column::name);
    if (old != whole.columns.end() && column.number_count() == whole.rows) *old = std::move(column);
  }
}

}  // namespace shoal
