#include "io/frame.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {

Dictionary::Code Column::add_text(std::string_view bytes) {
  return is_ascii(bytes) ? texts.add(trim(bytes)) : texts.add(trim(canonical(bytes)));
}

Index Column::first_row(Index code) const {
  return std::ranges::find(codes, code) - codes.begin();
}

std::vector<std::string> Frame::names() const {
  std::vector<std::string> all;
  all.reserve(columns.size());
  for (const Column& column : columns) all.push_back(column.name);
  return all;
}

void Frame::truncate(Index count) {
  rows = count;
  for (Column& column : columns) {
    if (std::ssize(column.codes) > count) column.codes.resize(count);
    for (; std::ssize(column.numbers) > count; column.numbers.pop_back()) {
      column.missing -= std::isnan(column.numbers.back().value()) ? 1 : 0;
    }
    if (column.bad_cell && column.bad_cell->row >= count) column.bad_cell.reset();
  }
}

std::string Frame::locate(Index row, const Column& column) const {
  if (lines.empty()) return fmt::format("{}, row {}, column {}", source, row, quote(column.name));
  const LineRun& run = *(std::ranges::upper_bound(lines, row, {}, &LineRun::row) - 1);
  return fmt::format("{}, line {}, column {}", source, run.line + row - run.row,
                     quote(column.name));
}

ColumnFinder::ColumnFinder(std::span<const std::string> names) {
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (exact_.add(names[i]) == exact_columns_.size()) exact_columns_.push_back(i);
    const auto code = folded_.add(fold(names[i]));
    if (code == folded_columns_.size()) {
      folded_columns_.push_back(i);
    } else {
      folded_columns_[code] = kAmbiguous;
    }
  }
}

std::optional<Index> ColumnFinder::find(std::string_view name) const {
  if (const auto code = exact_.find(canonical(name))) return exact_columns_[*code];
  const std::string key = fold(name);
  const auto code = folded_.find(key);
  if (!code || key.empty() || folded_columns_[*code] == kAmbiguous) return std::nullopt;
  return folded_columns_[*code];
}

}  // namespace shoal
