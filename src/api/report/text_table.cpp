#include "api/report/text_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_filter.h"

namespace shoal {

void TextTable::add(std::vector<std::string> row) {
  std::ranges::transform(row, row.begin(), printable);
  rows_.push_back(std::move(row));
}

void TextTable::add(std::vector<std::string> row, std::string_view remark) {
  add(std::move(row));
  rows_.back().push_back(without_marks(printable(remark)));
}

std::string TextTable::str() const {
  constexpr Index kWidest = 48;  // One long cell pushes its own row along, not every row.
  std::vector<Index> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::clamp(display_width(row[i]), widths[i], kWidest);
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(std::max<Index>(0, widths[i] - display_width(row[i])), ' ');
      const bool left = alignment_[std::min(i, alignment_.size() - 1)] == 'l';
      text += i > 0 ? "  " : "";
      text += left ? row[i] + padding : padding + row[i];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string table_text(std::string alignment, const Json& table) {
  TextTable text(std::move(alignment));
  const auto add = [&](const Json& cells) {
    std::vector<std::string> row{""};
    for (const Json& cell : cells)
      row.push_back(cell.is_string() ? cell.get<std::string>() : format_score(cell.get<double>()));
    text.add(std::move(row));
  };
  add(table["head"]);
  for (const Json& row : table["rows"]) add(row);
  return text.str();
}

std::string format_score(double value) {
  if (std::isnan(value)) return "-";
  return std::abs(value) >= 1e5 && std::abs(value) < 1e12 ? fmt::format("{:.0f}", value)
                                                          : fmt::format("{:.6g}", value);
}

}  // namespace shoal
