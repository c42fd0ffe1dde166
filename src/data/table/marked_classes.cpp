#include "data/table/marked_classes.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "data/table/profile.h"

namespace shoal {
namespace {

/// The others, such as NaN, #N/A and ?, are nobody's name for a class.
constexpr std::array<std::string_view, 5> kMarksThatAreWords{"NA", "N/A", "n/a", "NULL", "null"};

/// Beside those, a mark says that the answer is not known.
bool is_yes_or_no(const TextProfile::Value& value) {
  constexpr std::array<std::string_view, 8> kAnswers{"yes",  "no",    "y", "n",
                                                     "true", "false", "t", "f"};
  return std::ranges::count(kAnswers, fold(value.text)) > 0;
}

bool is_code_in_capitals(const TextProfile::Value& value) {
  return value.text.size() >= 2 && value.text.size() <= 5 &&
         std::ranges::all_of(value.text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

}  // namespace

MissingMarks marks_beside_classes(const Column& target, const Columns& table,
                                  std::vector<std::string>& warnings) {
  constexpr double kRareShare = 0.02;
  const TextProfile others(target, table.missing());
  if (std::ranges::all_of(others.values, is_number, &TextProfile::Value::text))
    return table.missing();
  const bool are_answers = std::ranges::all_of(others.values, is_yes_or_no);
  const Index rarest = std::ranges::min(others.values, {}, &TextProfile::Value::count).count;
  const bool are_codes = std::ranges::all_of(others.values, is_code_in_capitals);
  const std::vector<Index> counts = count_values(target);
  std::vector<std::string> marks = table.missing().marks();
  for (const std::string_view mark : kMarksThatAreWords) {
    const auto code = target.texts.find(mark);
    if (!code || counts[*code] == 0) continue;
    const Index rows = counts[*code];
    const bool is_rare = rows < rarest && static_cast<double>(rows) <
                                              kRareShare * static_cast<double>(table.frame().rows);
    const bool is_class =
        !are_answers && (!is_rare || others.values.size() == 1 || (are_codes && mark == "NA"));
    if (is_class) std::erase(marks, mark);
    warnings.push_back(
        fmt::format("{}: in {}, the target {} is {}, which is taken as {}", table.frame().source,
                    count_of(rows, "row"), quote(target.name), quote(mark),
                    is_class ? fmt::format("a class; if it means no value, add --missing {}", mark)
                             : "no value; if it is a class, give --missing a list without it"));
  }
  return MissingMarks(std::move(marks));
}

}  // namespace shoal
