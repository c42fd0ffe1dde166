#include "io/csv/csv_modes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {

/// What one column of a block holds.
struct ModeChooser::Counts {
  static constexpr Index kFew = 10;

  bool needs_mode = false;
  Index numbers = 0;
  Index points = 0;  ///< Numbers only with a decimal point.
  Index commas = 0;
  Index words = 0;
  Index truths = 0;  ///< Among the words.
  Dictionary some_numbers;
  Dictionary some_words;
  Index doubtful = 0;     ///< Numbers whose value depends on the mark,
  std::string ambiguous;  ///< and the first of them.
  Index ambiguous_line = 0;

  void count(std::string_view cell, Index line) {
    const auto point = parse_number(cell, '.');
    const auto comma = parse_number(cell, ',');
    const bool number = point || comma;
    // A spreadsheet's error, or a reading beyond an instrument's range, is no sign of text.
    if (!number && cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'))) return;
    ++(number ? numbers : words);
    truths += parse_truth(cell) ? 1 : 0;
    if (cell.find_first_of("<>") == 0 && is_number(trim(cell.substr(1)))) return;
    if (Dictionary& some = number ? some_numbers : some_words; some.size() <= kFew) some.add(cell);
    points += point && !comma ? 1 : 0;
    commas += comma && !point ? 1 : 0;
    if (point && comma && *point != *comma && doubtful++ == 0) {
      ambiguous = cell;
      ambiguous_line = line;
    }
  }

  /// A few words among numbers are typos. Many are codes (`A/5 21171`) or ranks (0, 1, 2, `3+`).
  [[nodiscard]] bool is_text() const {
    if (words > numbers || numbers == 0) return true;
    return words >= 3 && 10 * words >= numbers &&
           (some_words.size() > kFew || some_numbers.size() <= kFew);
  }

  /// Whether the column has few values, most of them words, however common its numbers are: 0, `a`,
  /// `b` and `c`. Its `earlier` rows hold whole numbers. Other words may come in later blocks, so
  /// one is enough if it recurs beside a single number, or stands among very many zeros.
  [[nodiscard]] bool is_category(const Column& earlier) const {
    constexpr Index kManyRows = 1000;
    if (some_words.size() == 0 || some_words.size() > kFew || points + commas + doubtful > 0)
      return false;
    const bool is_no_typo =
        words >= 3 || (some_numbers.find("0") && numbers + earlier.number_count() >= kManyRows);
    const Index most = std::max<Index>(some_words.size() - 1, is_no_typo ? 1 : 0);
    Dictionary distinct = some_numbers;
    double last = NAN;
    for (Index row = 0; row < earlier.number_count() && distinct.size() <= most; ++row) {
      const double value = earlier.number(row);
      if (std::isnan(value) || value == std::exchange(last, value)) continue;
      if (std::abs(value) >= Packed::kExactBelow) return false;
      distinct.add(label_of(value));
    }
    return distinct.size() <= most;
  }
};

ModeChooser::ModeChooser(const CsvLayout& layout, const CsvRequest& request)
    : layout_(layout),
      request_(request),
      modes_(layout.names.size(), request.skip_others ? CellMode::skip : CellMode::open),
      must_be_numbers_(layout.names.size()) {
  const ColumnFinder finder(layout.names);
  const auto assign = [&](const std::vector<std::string>& names, CellMode mode, bool numbers) {
    for (const std::string& name : names) {
      if (const auto column = finder.find(name)) {
        modes_[*column] = mode;
        must_be_numbers_[*column] = numbers;
      }
    }
  };
  assign(request.skipped, CellMode::skip, false);
  assign(request.as_found, CellMode::open, false);
  assign(request.as_numbers, CellMode::open, true);
  assign(request.as_text, CellMode::text, false);
}

std::vector<ModeChooser::Counts> ModeChooser::count_cells(std::string_view text, Index line) const {
  std::vector<Counts> all(modes_.size());
  CsvCursor cursor(text, layout_.separator);
  std::vector<std::string> fields;
  while (!cursor.done()) {
    const Index record_line = line + cursor.lines();
    if (cursor.read_record(fields) != CsvCursor::Then::record) break;
    for (std::size_t i = 0; i < std::min(fields.size(), all.size()); ++i) {
      // A column that is not wanted can still show which decimal mark the file uses.
      if (modes_[i] != CellMode::open && modes_[i] != CellMode::skip) continue;
      if (!suits_any_mode(fields[i], request_.missing)) all[i].needs_mode = true;
      if (!request_.missing.among_numbers(fields[i])) all[i].count(fields[i], record_line);
    }
  }
  return all;
}

std::optional<char> ModeChooser::decimal_of(const Counts& counts) const {
  if (request_.decimal) return request_.decimal;
  if (const Index clear = counts.points + counts.commas; clear > 0) {
    // One slip must not turn a column of 1.234 into thousands against the rest of the file.
    if (used_.points && used_.commas && counts.doubtful > 4 * clear) return std::nullopt;
    return counts.commas > counts.points ? ',' : '.';
  }
  if (counts.ambiguous.empty()) return used_.only(',') ? ',' : '.';

  // The cell's own mark is either the decimal one or groups thousands. The second reading is a
  // thousand times larger, so it needs better grounds.
  const char own = counts.ambiguous.find(',') != std::string::npos ? ',' : '.';
  const char other = own == ',' ? '.' : ',';
  // Spreadsheets write semicolons where the comma is the decimal mark.
  const char usual = layout_.separator == ';' ? ',' : '.';
  if (used_.only(own)) return own;
  if (used_.only(other) && (other == '.' || layout_.separator != ',')) return other;
  if (used_.points || used_.commas) return std::nullopt;
  if (unused_.only(own) || request_.likely_decimal == own ||
      (own == '.' && layout_.separator == ','))
    return own;
  if (request_.likely_decimal == other) return other == usual ? std::optional(other) : std::nullopt;
  return own == '.' && usual == '.' && !unused_.commas ? std::optional(own) : std::nullopt;
}

void ModeChooser::settle(std::string_view text, Index line, const Frame& frame) {
  const std::vector<Counts> all = count_cells(text, line);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].is_text()) continue;
    Marks& marks = modes_[i] == CellMode::skip ? unused_ : used_;
    marks.points = marks.points || all[i].points > all[i].commas;
    marks.commas = marks.commas || all[i].commas > all[i].points;
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Counts& counts = all[i];
    if (modes_[i] != CellMode::open || !counts.needs_mode) continue;
    // Words for true and false can stand for numbers, but one among numbers is a slip.
    const bool may_be_text = !must_be_numbers_[i] || (counts.truths > 0 && counts.numbers == 0);
    if ((counts.is_text() && may_be_text && frame.columns[i].missing == frame.rows) ||
        (!must_be_numbers_[i] && counts.is_category(frame.columns[i]))) {
      modes_[i] = CellMode::text;
      continue;
    }
    const auto decimal = decimal_of(counts);
    if (!decimal) {
      fail(
          "{}, line {}, column {}: {} could have a decimal mark or a thousands separator, and no "
          "nearby number shows which; set --decimal . or --decimal ,",
          frame.source, counts.ambiguous_line, quote(layout_.names[i]), quote(counts.ambiguous));
    }
    modes_[i] = decimal == ',' ? CellMode::comma : CellMode::point;
  }
}

}  // namespace shoal
