#pragma once

#include <string>
#include <vector>

#include "model/file/schema_json.h"

namespace shoal {

/// Rows of cells in aligned columns, for a terminal. Control characters in cells are escaped.
class TextTable {
 public:
  /// `alignment` has an 'l' or an 'r' for each column; its last letter also covers any further
  /// ones.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> row);
  /// With a last cell of the library's own words, which may name options.
  void add(std::vector<std::string> row, std::string_view remark);
  [[nodiscard]] std::string str() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// Lays out an object with a "head" and "rows" of texts and numbers, after one empty column.
std::string table_text(std::string alignment, const Json& table);

/// Six significant digits, or "-" for NaN.
std::string format_score(double value);

}  // namespace shoal
