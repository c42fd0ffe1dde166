#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive.h"
#include "base/dictionary.h"
#include "base/file.h"
#include "base/index.h"

namespace shoal {

/// A double rounded to its top six bytes: its whole range and 11 digits. A float32 would lose a
/// small spread on a large offset before scaling could save it; a double takes a third more memory.
class Packed {
 public:
  /// Whole numbers below this are exact.
  static constexpr double kExactBelow = 0x1p37;
  /// Larger magnitudes are refused, since their squares could overflow in sums.
  static constexpr double kLargest = 1e100;

  Packed() = default;
  /// Of any NaN too: rounding some would carry out of their payload.
  static Packed of_any(double value) { return Packed(std::isnan(value) ? NAN : value); }
  explicit Packed(double value) {
    const std::uint64_t bits = (std::bit_cast<std::uint64_t>(value) + 0x8000) >> 16;
    std::memcpy(bytes_.data(), &bits, bytes_.size());
  }
  /// What rounding takes from `value`.
  static std::int16_t tail_of(double value) {
    return static_cast<std::int16_t>(std::bit_cast<std::uint64_t>(value));
  }
  [[nodiscard]] double value() const {
    std::uint16_t low = 0;
    std::uint32_t high = 0;
    std::memcpy(&low, bytes_.data(), sizeof low);
    std::memcpy(&high, bytes_.data() + sizeof low, sizeof high);
    return std::bit_cast<double>(std::uint64_t{high} << 32 | std::uint64_t{low} << 16);
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  std::array<unsigned char, 6> bytes_;
};

/// The first cell of a column of numbers that holds none. It is an error only if the column is
/// used.
struct BadCell {
  Index row = 0;
  std::string text;
};

/// A column's numbers where they lie in a mapped file.
struct MappedNumbers {
  using Decoder = double (*)(const char* cell);

  const char* first = nullptr;
  Index stride = 0;  ///< In bytes.
  Index count = 0;
  Decoder decode = nullptr;  ///< None for this machine's own doubles.
};

/// A MappedNumbers::Decoder. The cell need not be aligned.
template <class Number, bool Swapped = false>
double decode_cell(const char* cell) {
  std::array<char, sizeof(Number)> bytes{};
  std::memcpy(bytes.data(), cell, bytes.size());
  if (Swapped) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<Number>(bytes));
}

struct Column {
  enum class Kind { numbers, text, skipped };

  std::string name;
  Kind kind = Kind::numbers;

  std::vector<Packed> numbers{};      ///< NaN where missing. Read them through number().
  MappedNumbers mapped{};             ///< In their place, if it has any.
  std::vector<std::int16_t> tails{};  ///< If asked for: Packed::tail_of() each number.
  Index missing = 0;
  std::optional<BadCell> bad_cell{};
  bool has_percent_sign = false;  ///< In some cell, which was then divided by 100.
  std::optional<char> decimal{};  ///< Unless all are plain whole numbers.

  std::vector<Dictionary::Code> codes{};  ///< Each row's entry in `texts`.
  Dictionary texts{};                     ///< As written, `NA` included, but trimmed and canonical.
  bool verbatim = false;                  ///< Instead, each text is the exact name of a class.
  std::vector<Index> repeats{};           ///< In a tally: how many cells each row stands for.

  /// Calls visit(read), where read(row) is number(row) with the storage chosen once, for a loop.
  template <class Visit>
  auto with_numbers(const Visit& visit) const {
    if (mapped.count == 0)
      return visit([cells = numbers.data()](Index row) { return cells[row].value(); });
    return visit([cells = mapped](Index row) {
      const char* cell = cells.first + row * cells.stride;
      return cells.decode != nullptr ? cells.decode(cell) : *reinterpret_cast<const double*>(cell);
    });
  }
  [[nodiscard]] double number(Index row) const {
    return with_numbers([row](const auto& read) { return read(row); });
  }
  /// With every bit that the file gave it, if there are tails.
  [[nodiscard]] double exact_number(Index row) const {
    return std::bit_cast<double>(std::bit_cast<std::int64_t>(number(row)) +
                                 (tails.empty() ? 0 : tails[row]));
  }
  [[nodiscard]] Index number_count() const { return std::ssize(numbers) + mapped.count; }

  [[nodiscard]] std::string_view text(Index row) const { return texts[codes[row]]; }
  /// The code of a cell's bytes, once trimmed and made canonical.
  Dictionary::Code add_text(std::string_view bytes);
  /// The first row that holds texts[code].
  [[nodiscard]] Index first_row(Index code) const;

  /// For a column of Frame::select().
  void serialize(Archive& archive);
};

/// A run of rows on consecutive lines, or records, of a file.
struct LineRun {
  Index row = 0;
  Index line = 0;
};

/// The rows from `row` on, up to the next part's, came from one file.
struct FilePart {
  Index row = 0;
  std::string source;
  std::string unit;  ///< What its LineRuns count: "line", "row" or "record".
  std::string folder{};
};

/// What a file of records says about its columns: they are x0, x1, ..., then y0, y1, ..., and last
/// the significance.
struct RecordLayout {
  static constexpr std::string_view kSignificance = "significance";
  static constexpr Index kHeaderBytes = 24;

  Index inputs = 0;
  Index ideals = 0;
  bool weighted = false;  ///< Some significance is not 1.

  [[nodiscard]] Index fields() const { return inputs + ideals + 1; }
  /// In bytes from the start of the file. Both count from 0.
  [[nodiscard]] Index offset(Index record, Index field) const {
    return kHeaderBytes + (record * fields() + field) * Index{sizeof(double)};
  }
};

/// Columns that came from a file of their own.
struct LabelColumns {
  std::string source;
  std::vector<std::string> names;
  std::shared_ptr<const MappedFile> file;

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::find(names, name) != names.end();
  }
};

struct Frame;

/// What a part of a table, which has all the rows of some ids, knows of the whole table.
struct Whole {
  /// If rows have times: the whole, or enough of its rows to give its calendar and its origin.
  std::shared_ptr<const Frame> outline{};
  /// Unless the outline is the whole: so many of its first rows are complete series.
  std::optional<Index> sampled_rows{};
  std::shared_ptr<const Frame> tally{};  ///< To choose a schema by, as tally.h says.
};

/// A table in memory, by column.
struct Frame {
  std::string source = "the table";  ///< What messages call it.
  std::string folder{};              ///< Where paths in its cells start, if not the working one.
  Index rows = 0;
  std::vector<Column> columns;
  std::vector<LineRun> lines;      ///< Empty if it came from no file.
  std::vector<std::string> notes;  ///< How the file was read, for the summary.
  std::vector<std::string> warnings;
  bool has_header = true;
  bool header_was_guessed = false;
  std::optional<RecordLayout> layout{};      ///< If it came from an EGB file.
  std::shared_ptr<const MappedFile> file{};  ///< What mapped columns view.
  /// If it came from a NumPy file, the shape of a row. The first columns hold that.
  std::optional<std::vector<Index>> array{};
  LabelColumns labels{};
  std::vector<FilePart> parts{};         ///< Needed only for several files, or for another unit.
  std::shared_ptr<const Whole> whole{};  ///< If it is a part of a larger table.

  [[nodiscard]] Index array_columns() const;
  /// That its cells hold. A mapped column holds none, since the system can drop its pages.
  [[nodiscard]] double bytes() const;

  /// The numbers of the first column that views a mapped file, or null.
  [[nodiscard]] const MappedNumbers* mapped() const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// The columns but for an unnamed first one, which holds the row labels of pandas or R, and an
  /// empty last one, which a separator at the end of each line leaves.
  [[nodiscard]] std::span<const Column> data_columns() const;
  /// A copy of these rows, with no trace of the others' texts.
  [[nodiscard]] Frame select(std::span<const Index> chosen) const;
  /// For such a copy: its cells, and what messages call it.
  void serialize(Archive& archive);
  /// Drops all rows but the first `count`. Not for a mapped file.
  void truncate(Index count);
  /// What the row's file is counted in.
  [[nodiscard]] std::string unit(Index row) const;
  /// For messages: "line 12", "record 12", or among several files "line 12 of b.csv".
  [[nodiscard]] std::string place(Index row) const;
  /// For messages: "data.csv, line 12, column 'price'".
  [[nodiscard]] std::string locate(Index row, const Column& column) const;
};

/// Finds columns by their exact name or else, if only one fits, by its fold().
class ColumnFinder {
 public:
  explicit ColumnFinder(std::span<const std::string> names);
  [[nodiscard]] std::optional<Index> find(std::string_view name) const;

 private:
  static constexpr Index kAmbiguous = -1;
  Dictionary exact_;
  Dictionary folded_;
  std::vector<Index> exact_columns_;
  std::vector<Index> folded_columns_;
};

}  // namespace shoal
