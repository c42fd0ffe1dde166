#include "io/csv/csv_writer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <zlib.h>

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

std::string spell_number(const Column& column, Index row) {
  const double value = column.exact_number(row);
  if (std::isnan(value)) return "";
  const bool is_exact = !column.tails.empty() || column.mapped.count > 0;
  return is_exact ? fmt::format("{}", value) : format_number(value);
}

void write_csv(const Frame& frame, const std::function<void(std::string_view)>& sink,
               char separator) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 16;
  std::string piece;
  const auto append_line = [&](const auto& append_cell) {
    const std::size_t start = piece.size();
    for (const Column& column : frame.columns) {
      if (&column != frame.columns.data()) piece += separator;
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
      } else {
        piece += spell_number(column, row);
      }
    });
    if (piece.size() >= kPieceBytes) {
      sink(piece);
      piece.clear();
    }
  }
  sink(piece);
}

void write_gzip_csv(const Frame& frame, const std::function<void(std::string_view)>& sink,
                    char separator) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  std::string room(std::size_t{1} << 16, '\0');
  const auto pack = [&](std::string_view text, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
    stream.avail_in = text.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(room.data());
      stream.avail_out = room.size();
      deflate(&stream, flush);
      sink(std::string_view(room).substr(0, room.size() - stream.avail_out));
    } while (stream.avail_out == 0);
  };
  write_csv(
      frame, [&](std::string_view piece) { pack(piece, Z_NO_FLUSH); }, separator);
  pack("", Z_FINISH);
}

}  // namespace shoal
