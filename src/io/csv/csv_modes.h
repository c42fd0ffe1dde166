#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/csv/csv_block.h"

namespace shoal {

/// Decides whether each column is text or numbers, and with which decimal mark, at the first block
/// in which it matters. A file is thus read once, from a pipe too.
class ModeChooser {
 public:
  ModeChooser(const CsvLayout& layout, const CsvRequest& request);

  [[nodiscard]] const std::vector<CellMode>& modes() const { return modes_; }

  /// Settles every open column that the block `text`, which starts at line `line`, has a cell for
  /// that is no whole number. `frame` holds the rows before it. Throws where `1,234` could be
  /// either.
  void settle(std::string_view text, Index line, const Frame& frame);

 private:
  struct Counts;
  /// Which decimal marks some columns have clearly shown.
  struct Marks {
    bool points = false;
    bool commas = false;

    [[nodiscard]] bool only(char mark) const { return points != commas && commas == (mark == ','); }
  };

  [[nodiscard]] std::vector<Counts> count_cells(std::string_view text, Index line) const;
  [[nodiscard]] std::optional<char> decimal_of(const Counts& counts) const;

  const CsvLayout& layout_;
  const CsvRequest& request_;
  std::vector<CellMode> modes_;
  std::vector<bool> must_be_numbers_;
  Marks used_;
  Marks unused_;
};

}  // namespace shoal
