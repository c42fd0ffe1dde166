#include "data/table/profile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

constexpr Index kFew = 10;
/// Enough distinct values to judge a column by, however many it has.
constexpr Index kSample = 10'000;

std::span<const TextProfile::Value> sample_of(const TextProfile& profile) {
  return std::span(profile.values).first(std::min<Index>(kSample, std::ssize(profile.values)));
}

/// The `kg` of `12.5 kg`, or nothing.
std::string_view unit_of(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789");
  if (end == std::string_view::npos || !is_number(text.substr(0, end + 1))) return {};
  return trim(text.substr(end + 1));
}

}  // namespace

NumberProfile::NumberProfile(const Column& column)
    : present(column.number_count() - column.missing) {
  std::optional<double> first;
  counts_rows = column.missing == 0;
  // Nearly every column shows within a few rows that it is neither.
  for (Index row = 0; row < column.number_count() && (constant || counts_rows); ++row) {
    const double value = column.number(row);
    if (std::isnan(value)) continue;
    first = first.value_or(value);
    constant = constant && value == first;
    const double start = *first;
    counts_rows =
        counts_rows && (start == 0 || start == 1) && value == start + static_cast<double>(row);
  }
}

TextProfile::TextProfile(const Column& column, const MissingMarks& marks, bool verbatim) {
  const std::vector<Index> counts = count_values(column);
  Dictionary keys;
  for (Index code = 0; code < column.texts.size(); ++code) {
    const std::string_view text = column.texts[code];
    if (counts[code] == 0 || (!verbatim && marks.in_text(text))) {
      missing += counts[code];
      continue;
    }
    keys.prefetch(column.texts[std::min(code + Dictionary::kLookAhead, column.texts.size() - 1)]);
    const auto key = keys.add(verbatim ? text : level_key(text));
    if (key == values.size()) values.push_back({text, 0, code});
    if (text.size() < values[key].text.size()) values[key].text = text;
    values[key].count += counts[code];
    present += counts[code];
  }
}

bool names_a_row_label(const std::string& name) {
  constexpr std::array<std::string_view, 12> kLabels{"id",    "index",     "idx",       "no",
                                                     "nr",    "#",         "row",       "rowid",
                                                     "rowno", "rownumber", "unnamed:0", "column1"};
  const auto ends_with = [&](std::string_view suffix) { return name.ends_with(suffix); };
  return std::ranges::count(kLabels, fold(name)) > 0 ||
         std::ranges::any_of(std::array{"_id", " id", ".id", "Id", "_ID", " ID"}, ends_with) ||
         (name.ends_with("ID") && name[name.size() - 3] >= 'a');
}

bool distinct_whole_numbers(const Column& column) {
  std::vector<double> values;
  for (Index row = 0; row < column.number_count(); ++row) {
    const double value = column.number(row);
    if (std::isnan(value)) continue;
    if (value != std::floor(value)) return false;
    // Long numbers that differ may have been rounded to one.
    if (std::abs(value) < Packed::kExactBelow) values.push_back(value);
  }
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

std::optional<Index> count_whole_numbers(const Column& column, Index most) {
  std::set<double> seen;
  for (Index row = 0; row < column.number_count(); ++row) {
    const double value = column.number(row);
    if (std::isnan(value)) continue;
    seen.insert(value);
    if (value != std::floor(value) || std::ssize(seen) > most) return std::nullopt;
  }
  return std::ssize(seen);
}

void refuse_numbers_in_text(const Column& column, const TextProfile& profile, const Frame& frame,
                            bool is_target) {
  const auto values = sample_of(profile);
  const auto locate = [&](const TextProfile::Value& value) {
    return frame.locate(column.first_row(value.code), column);
  };
  const auto is_word = [](const TextProfile::Value& value) { return !is_number(value.text); };
  const Index words = std::ranges::count_if(values, is_word);
  Index number_cells = 0;
  for (const TextProfile::Value& value : values) number_cells += is_word(value) ? 0 : value.count;
  const bool mostly_numbers = is_target && 2 * number_cells >= profile.present;
  if (words > 0 && (mostly_numbers || (words <= kFew && std::ssize(values) - words > kFew))) {
    const auto& word = *std::ranges::find_if(values, is_word);
    fail(
        "{}: {} is text in a column of numbers; fix it or list it in --missing, or put the column "
        "in "
        "--categorical or --ignore",
        locate(word), quote(word.text));
  }

  std::map<std::string_view, Index> units;
  for (const TextProfile::Value& value : values) {
    const std::string_view unit = unit_of(value.text);
    if (!unit.empty() && ++units[unit] > kFew && 2 * units[unit] > std::ssize(values)) {
      fail(
          "{}: {} is a number with the unit {}; move the unit to the column's name, or put the "
          "column in --categorical or --ignore",
          locate(value), quote(value.text), quote(unit));
    }
  }
}

void warn_of_near_spellings(const Column& column, const TextProfile& profile, const Frame& frame,
                            std::vector<std::string>& warnings) {
  std::map<std::string, const TextProfile::Value*> seen;
  for (const TextProfile::Value& value : sample_of(profile)) {
    // Signs and points are what sets numbers and grades apart.
    if (is_number(value.text) || value.text.size() <= 2 || value.text.ends_with('-')) continue;
    const auto [entry, fresh] = seen.emplace(fold(value.text), &value);
    if (fresh) continue;
    const auto [rare, common] = value.count < entry->second->count
                                    ? std::pair(&value, entry->second)
                                    : std::pair(entry->second, &value);
    warnings.push_back(fmt::format("{}: {} and {} are taken as two different values",
                                   frame.locate(column.first_row(rare->code), column),
                                   quote(rare->text), quote(common->text)));
    return;
  }
}

}  // namespace shoal
