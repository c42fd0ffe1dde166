#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// The finite number in `text`, whose decimal mark is '.' or ','. The other mark, a space or an
/// apostrophe may group thousands; a currency sign is dropped; a percentage is divided by 100;
/// brackets are an accountant's minus.
std::optional<double> parse_number(std::string_view text, char decimal);

/// Whether `text` is a number under either decimal mark.
bool is_number(std::string_view text);

/// As Python, R and spreadsheets, and JSON and Polars write them: each false, then true.
inline constexpr auto kTruths =
    std::to_array<std::string_view>({"False", "True", "FALSE", "TRUE", "false", "true"});

/// 0 or 1, if `text` is among kTruths.
std::optional<int> parse_truth(std::string_view text);

/// With ten significant digits, or from 10,000 up as many as a Packed holds. Ignores the locale.
std::string format_number(double value);

/// The ways in which a table writes "no value". An empty cell is always one of them.
class MissingMarks {
 public:
  /// The usual ones: NA, N/A, NaN, null, ? and the like.
  MissingMarks();
  /// These, instead of the usual ones.
  explicit MissingMarks(std::vector<std::string> marks);

  /// Those that in_text() takes.
  [[nodiscard]] const std::vector<std::string>& marks() const { return marks_; }
  /// Those among them that are numbers, such as -999, and what a float32 makes of -999.9 or 1e20.
  [[nodiscard]] const std::vector<double>& sentinels() const { return sentinels_; }

  [[nodiscard]] bool in_text(std::string_view cell) const;
  /// Also takes marks that could be real categories, such as `None` and `-`.
  [[nodiscard]] bool among_numbers(std::string_view cell) const;
  [[nodiscard]] bool has_sentinels() const { return !sentinels_.empty(); }
  [[nodiscard]] bool is_sentinel(double value) const {
    for (const double sentinel : sentinels_) {
      if (value == sentinel) return true;
    }
    return false;
  }

 private:
  std::vector<std::string> marks_;
  std::vector<std::string> number_marks_;
  std::vector<double> sentinels_;
};

/// A number as a category or an id; empty for NaN. It must be below Packed::kExactBelow.
std::string label_of(double value);

}  // namespace shoal
