#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"
#include "io/tables/codec_process.h"
#include "io/tables/table_file.h"

namespace shoal {

/// One sheet of a workbook.
class Sheet {
 public:
  /// `name` may also be a number from 1. Without it, exactly one visible sheet must have data.
  Sheet(const TableFile& workbook, const std::optional<std::string>& name, CodecProcess& codec);

  /// The table as UTF-8 CSV with commas, a line for each row, and dates as ISO writes them.
  [[nodiscard]] ByteSource open() const { return text_.open(name_); }
  /// Throws if a column that is not skipped has a formula with no result.
  Frame read(CsvRequest request, ThreadPool& pool, Meter& meter) const;

 private:
  struct Place {
    Index line = 0;
    Index field = 0;
  };

  void check_formulas(Frame& frame) const;

  std::string name_;
  HeldBytes text_;
  Index cells_beside_ = 0;
  std::string first_beside_;
  std::vector<Place> without_result_;
};

}  // namespace shoal
