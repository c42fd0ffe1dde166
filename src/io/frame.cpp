#include "io/frame.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

Index line_of(std::span<const LineRun> lines, Index row) {
  const LineRun& run = *(std::ranges::upper_bound(lines, row, {}, &LineRun::row) - 1);
  return run.line + row - run.row;
}

}  // namespace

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

Frame Frame::select(std::span<const Index> chosen) const {
  Frame part;
  part.source = source;
  part.rows = std::ssize(chosen);
  part.has_header = has_header;
  for (const Column& column : columns) {
    Column& own = part.columns.emplace_back(
        Column{.name = column.name, .kind = column.kind, .decimal = column.decimal});
    constexpr auto kUnseen = ~Dictionary::Code{0};
    std::vector<Dictionary::Code> codes(column.texts.size(), kUnseen);
    for (const Index row : chosen) {
      if (column.kind == Column::Kind::numbers) {
        own.missing += std::isnan(own.numbers.emplace_back(column.numbers[row]).value()) ? 1 : 0;
      } else if (column.kind == Column::Kind::text) {
        Dictionary::Code& code = codes[column.codes[row]];
        if (code == kUnseen) code = own.texts.add(column.text(row));
        own.codes.push_back(code);
      }
    }
  }
  for (Index i = 0; i < part.rows && !lines.empty(); ++i) {
    const Index line = line_of(lines, chosen[i]);
    if (i == 0 || line != part.lines.back().line + i - part.lines.back().row)
      part.lines.push_back({i, line});
  }
  return part;
}

std::string Frame::place(Index row) const {
  return lines.empty() ? fmt::format("row {}", row) : fmt::format("line {}", line_of(lines, row));
}

std::string Frame::locate(Index row, const Column& column) const {
  return fmt::format("{}, {}, column {}", source, place(row), quote(column.name));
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
