#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"
#include "io/tables/codec_process.h"
#include "io/tables/listing.h"
#include "io/tables/table_file.h"

namespace shoal {

/// Reads files of any mix of formats as one table, whose columns come out as they would from one
/// CSV file.
class TableReader {
 public:
  /// `source` is what messages call several files together. If it is to be `reread`, it holds a
  /// pipe's bytes in memory.
  TableReader(const Listing& listing, std::string source, std::optional<std::string> sheet,
              bool reread, ThreadPool& pool, Meter& meter);

  Frame read(const CsvRequest& request);

  [[nodiscard]] bool has_workbook() const;

 private:
  /// A file, and what its last reading asked for and gave.
  struct Part;

  ByteSource open_text(const TableFile& file);
  Frame read_file(const TableFile& file, const CsvRequest& request);
  void attempt(Part& part);
  /// Files that cannot tell their own decimal mark take that of the others.
  void share_decimal_mark(std::span<Part> parts);
  /// Whether a file that could not be read has no lines but for a header with these names.
  bool is_bare_header(const Part& part, const Frame& other);
  /// Its columns' names, also if its rows could not be read. None if they cannot be told.
  std::vector<std::string> names_in(const Part& part);
  /// Drops the files of a folder or an archive that hold another table than the request names.
  void leave_out_other_tables(std::vector<Part>& parts, const CsvRequest& request);
  /// Those with rows. Throws the first error, unless its file only lacks rows.
  std::vector<Part> read_parts(const CsvRequest& request);
  Frame join(std::vector<Part> parts, const CsvRequest& request);
  /// Replaces these columns of `whole` by what each file gives when it reads them as numbers.
  void reread_numbers(std::span<Part> parts, std::span<const std::string> names, Frame& whole);

  std::string source_;
  std::optional<std::string> sheet_;
  ThreadPool& pool_;
  Meter& meter_;
  CodecProcess codec_;
  std::vector<TableFile> files_;
  std::vector<std::string> left_out_;
  std::vector<std::string> other_tables_;  ///< That the latest reading left out.
};

}  // namespace shoal
