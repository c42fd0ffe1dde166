#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shoal/error.h"

namespace shoal {

struct Frame;

/// Named columns of equal length, each of numbers or of text. Copies are cheap and independent.
///
/// Numbers keep 11 significant digits, and NaN is a missing one. Text is UTF-8.
class SHOAL_API Table {
 public:
  Table();

  /// Copies a column in. Throws for a repeated name, another length, or a number beyond 1e100.
  Table& add(std::string_view name, std::span<const double> numbers);
  Table& add(std::string_view name, std::span<const std::string> text);

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::vector<std::string> names() const;

  /// Each throws if there is no such column, or if it is of the other kind.
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> text(std::string_view name) const;

  /// Ignores the stream's locale, and leaves its state for the caller to check.
  void write_csv(std::ostream& out) const;

 private:
  friend struct Internals;
  std::shared_ptr<Frame> frame_;
};

/// A job's rows: a table, the path of a file or folder ("-" for standard input), or several paths,
/// which are read as one table. A file is CSV, Parquet, a workbook, a zip archive, EGB or NumPy.
using Data = std::variant<std::filesystem::path, Table, std::vector<std::filesystem::path>>;

}  // namespace shoal
