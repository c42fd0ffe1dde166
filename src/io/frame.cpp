#include "io/frame.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

Index line_of(std::span<const LineRun> lines, Index row) {
  const LineRun& run = *(std::ranges::upper_bound(lines, row, {}, &LineRun::row) - 1);
  return run.line + row - run.row;
}

const FilePart& part_of(std::span<const FilePart> parts, Index row) {
  return *(std::ranges::upper_bound(parts, row, {}, &FilePart::row) - 1);
}

std::string place_in_file(const Frame& frame, Index row) {
  return fmt::format("{} {}", frame.unit(row),
                     frame.lines.empty() ? row : line_of(frame.lines, row));
}

}  // namespace

Dictionary::Code Column::add_text(std::string_view bytes) {
  return is_ascii(bytes) ? texts.add(trim(bytes)) : texts.add(trim(canonical(bytes)));
}

Index Column::first_row(Index code) const {
  return std::ranges::find(codes, code) - codes.begin();
}

void Column::serialize(Archive& archive) {
  std::vector<std::string> all;
  for (Index code = 0; code < texts.size(); ++code) all.emplace_back(texts[code]);
  archive(name, kind, missing, has_percent_sign, decimal, codes, all);
  archive.raw(numbers);
  for (const std::string& text : std::span(all).subspan(texts.size())) texts.add(text);
}

void Frame::serialize(Archive& archive) {
  if (archive.reads()) source.clear();
  archive(source, rows, columns);
}

double Frame::bytes() const {
  double held = 0;
  for (const Column& column : columns) {
    held += static_cast<double>(column.numbers.size() * sizeof(Packed) +
                                column.codes.size() * sizeof(Dictionary::Code));
  }
  return held;
}

Index Frame::array_columns() const {
  return array ? std::accumulate(array->begin(), array->end(), Index{1}, std::multiplies()) : 0;
}

const MappedNumbers* Frame::mapped() const {
  const auto found =
      std::ranges::find_if(columns, [](const Column& column) { return column.mapped.count > 0; });
  return found == columns.end() ? nullptr : &found->mapped;
}

std::vector<std::string> Frame::names() const {
  std::vector<std::string> all;
  all.reserve(columns.size());
  for (const Column& column : columns) all.push_back(column.name);
  return all;
}

std::span<const Column> Frame::data_columns() const {
  const auto is_unnamed = [&](std::size_t i) {
    return columns[i].name == fmt::format("column{}", i + 1);
  };
  std::span all(columns);
  if (all.size() < 2) return all;
  const bool labels = has_header && is_unnamed(0) && !is_unnamed(1);
  if (is_unnamed(all.size() - 1) && all.back().missing == rows) all = all.first(all.size() - 1);
  return all.subspan(labels ? 1 : 0);
}

void Frame::truncate(Index count) {
  rows = count;
  while (parts.size() > 1 && parts.back().row >= count) parts.pop_back();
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
  part.folder = folder;
  part.rows = std::ssize(chosen);
  part.has_header = has_header;
  part.header_was_guessed = header_was_guessed;
  part.layout = layout;
  part.array = array;
  part.labels = labels;
  for (const Column& column : columns) {
    Column& own = part.columns.emplace_back(Column{.name = column.name,
                                                   .kind = column.kind,
                                                   .has_percent_sign = column.has_percent_sign,
                                                   .decimal = column.decimal});

    for (const Index row : chosen) {
      if (column.kind == Column::Kind::numbers) {
        own.missing += std::isnan(column.number(row)) ? 1 : 0;
        own.numbers.push_back(Packed::of_any(column.number(row)));
      }
      if (!column.codes.empty()) own.codes.push_back(own.texts.add(column.text(row)));
    }
  }
  for (Index i = 0; i < part.rows && !lines.empty(); ++i) {
    const Index line = line_of(lines, chosen[i]);
    if (i == 0 || line != part.lines.back().line + i - part.lines.back().row)
      part.lines.push_back({i, line});
  }
  for (Index i = 0; i < part.rows && !parts.empty(); ++i) {
    const FilePart& own = part_of(parts, chosen[i]);
    if (i == 0 || own.source != part.parts.back().source) part.parts.emplace_back(own).row = i;
  }
  return part;
}

std::string Frame::unit(Index row) const {
  if (!parts.empty()) return part_of(parts, row).unit;
  return lines.empty() ? "row" : layout ? "record" : "line";
}

std::string Frame::place(Index row) const {
  std::string own = place_in_file(*this, row);
  if (parts.empty() || part_of(parts, row).source == source) return own;
  return fmt::format("{} of {}", own, part_of(parts, row).source);
}

std::string Frame::locate(Index row, const Column& column) const {
  const std::string& file_name = parts.empty() ? source : part_of(parts, row).source;
  if (labels.has(column.name))
    return fmt::format("{}, column {}, for {} of {}", labels.source, quote(column.name),
                       place_in_file(*this, row), file_name);
  std::string where =
      fmt::format("{}, {}, column {}", file_name, place_in_file(*this, row), quote(column.name));
  if (!layout) return where;
  const Index field = std::ranges::find(columns, column.name, &Column::name) - columns.begin();
  return fmt::format("{} (byte {})", where, layout->offset(line_of(lines, row) - 1, field));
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
