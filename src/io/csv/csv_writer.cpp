#include "io/csv/csv_writer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "io/cell.h"

namespace shoal {
namespace {

bool is_formula(std::string_view text) {
  // Spreadsheets in East Asian locales take the full-width signs too.
  constexpr std::array<std::string_view, 10> kSigns{"=",  "+",      "-",      "@",      "\t",
                                                    "\r", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  const auto leads = [&](std::string_view sign) { return text.starts_with(sign) && text != sign; };
  return std::ranges::any_of(kSigns, leads) && !parse_double(text);
}

}  // namespace

void append_csv_field(std::string_view text, std::string& out) {
  // Semicolons and tabs are quoted too, since a spreadsheet may split on them.
  const bool quoted = text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  if (quoted) out += '"';
}

void append_csv_text(std::string_view text, std::string& out) {
  append_csv_field(is_formula(text) ? "'" + std::string(text) : text, out);
}

void write_csv(const Frame& frame, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 16;
  std::string piece;
  const auto append_line = [&](const auto& append_cell) {
    const std::size_t start = piece.size();
    for (const Column& column : frame.columns) {
      if (&column != frame.columns.data()) piece += ',';
      append_cell(column);
    }
    // Most readers skip an empty line, which would shift every row after it.
    piece += piece.size() == start ? "\"\"\n" : "\n";
  };
  append_line([&](const Column& column) { append_csv_text(column.name, piece); });
  for (Index row = 0; row < frame.rows; ++row) {
    append_line([&](const Column& column) {
      if (column.kind == Column::Kind::text) {
        append_csv_text(column.text(row), piece);
      } else if (const double value = column.number(row); !std::isnan(value)) {
        piece += format_number(value);
      }
    });
    if (piece.size() >= kPieceBytes) {
      sink(piece);
      piece.clear();
    }
  }
  sink(piece);
}

}  // namespace shoal
