#include "data/table/columns.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "io/dates/dates.h"

namespace shoal {

namespace {

/// Whether most columns are named for a time, such as 2020-01-31, Jan, X2020.01.31, 1970 [YR1970],
/// a spreadsheet's 43861, or d_1.
bool has_column_per_time(std::span<const std::string> names) {
  const auto is_time = [](const std::string& name) {
    const std::string key = fold(name);
    const std::size_t start = std::min(key.find_first_of("0123456789"), key.size());
    const std::string digits =
        key.substr(start, key.find_first_not_of("0123456789", start) - start);
    const bool counts =
        std::string_view(" d day w week month year t ").find(" " + key.substr(0, start) + " ") !=
        std::string::npos;
    const bool has_year = digits.size() >= 4 && digits >= "1800" && digits < "2200";
    return (counts && !digits.empty()) || (start <= 2 && has_year) ||
           (key == digits && key.size() == 5 && key >= "3" && key < "6") ||
           parse_month_name(name) || std::ranges::any_of(kEveryDateOrder, [&](DateOrder order) {
             return parse_stamp(name, order, DateUse::time).has_value();
           });
  };
  const Index times = std::ranges::count_if(names, is_time);
  return times >= 3 && 2 * times > std::ssize(names);
}

}  // namespace

Index Columns::require(std::string_view name, std::string_view purpose) const {
  if (const auto column = find(name)) return *column;
  const auto names = frame_.names();
  if (frame_.has_header && has_column_per_time(names)) {
    fail(
        "{} has no column {} {}. It is in wide form, with a column for each time ({}); reshape it "
        "to long form, with a row for each id and time, for example by melt in pandas or Unpivot "
        "in a spreadsheet",
        frame_.source, quote(name), purpose, quote_some(std::span(names).last(3)));
  }
  std::string hint;
  if (const LabelColumns& labels = frame_.labels; !labels.names.empty()) {
    hint = fmt::format(". Those of {} are {}", labels.source, quote_some(labels.names));
  } else if (!frame_.has_header) {
    hint = ". It was read as having no header; if it has one, give its line with --header";
  } else if (std::ranges::any_of(
                 names, [&](const auto& n) { return n.starts_with(std::string(name) + ","); })) {
    hint = ". Put a name that holds a comma in double quotes, inside the shell's own";
  }
  fail("{} has no column {} {}; its columns are {}{}", frame_.source, quote(name), purpose,
       quote_some(names, 20), hint);
}

const Column& Columns::claim(const std::string& name) {
  const Index index = require(name, "which the model needs");
  std::string& asked = asked_as_[index];
  if (!asked.empty() && asked != name) {
    // Only one of the two can have matched exactly.
    fail("{} has no column {} which the model needs", frame_.source,
         quote(frame_.columns[index].name == name ? asked : name));
  }
  asked = name;
  return frame_.columns[index];
}

const Column& Columns::count_truths(const Column& text) {
  std::vector<std::optional<double>> values(text.texts.size());
  for (Dictionary::Code code = 0; code < values.size(); ++code) {
    const std::string_view cell = text.texts[code];
    if (const auto truth = parse_truth(cell); truth && !missing_.in_text(cell)) {
      values[code] = *truth;
    } else if (missing_.among_numbers(cell)) {
      values[code] = NAN;
    }
  }
  Column& column = converted_.emplace_back(Column{.name = text.name});
  column.numbers.reserve(frame_.rows);
  for (Index row = 0; row < frame_.rows; ++row) {
    const std::optional<double> value = values[text.codes[row]];
    if (!value) {
      fail(
          "{}: {} is neither true nor false, unlike the column's other cells; fix it, or list it "
          "in --missing",
          frame_.locate(row, text), quote(text.text(row)));
    }
    column.numbers.emplace_back(*value);
    if (std::isnan(*value)) ++column.missing;
  }
  return column;
}

const Column& Columns::numbers(const std::string& name) {
  const Column& column = claim(name);
  if (column.kind == Column::Kind::text && has_truths(column)) return count_truths(column);
  if (column.kind != Column::Kind::numbers) {
    fail("{}: column {} holds text, but numbers are needed", frame_.source, quote(column.name));
  }
  if (!column.bad_cell) return column;
  const std::string& cell = column.bad_cell->text;
  const std::string where = frame_.locate(column.bad_cell->row, column);
  if (const auto value = parse_double(cell); value && std::abs(*value) > Packed::kLargest) {
    fail("{}: {} is too large (the limit is 1e100); fix it, or list it in --missing", where,
         quote(cell));
  }
  if (is_number(cell)) {
    fail("{}: {} is not written with a decimal {} like the other numbers; fix it, or set --decimal",
         where, quote(cell), column.decimal == ',' ? "comma" : "point");
  }
  fail(
      "{}: {} is not a finite number; fix it, or list it in --missing. In training, the column "
      "can also go in --categorical or --ignore",
      where, quote(cell));
}

const Column& Columns::text(const std::string& name) {
  const Column& column = claim(name);
  if (column.kind == Column::Kind::text) return column;
  Column& text = converted_.emplace_back(Column{.name = column.name, .kind = Column::Kind::text});
  text.repeats = column.repeats;
  if (!column.codes.empty()) {  // Long whole numbers from memory come with their digits.
    text.codes = column.codes;
    text.texts = column.texts;
    return text;
  }
  text.codes.reserve(frame_.rows);
  for (Index row = 0; row < column.number_count(); ++row) {
    const double value = column.number(row);
    if (std::abs(value) >= Packed::kExactBelow) {
      fail("{}: a number this long cannot be used as a label; pass the column as text",
           frame_.locate(row, column));
    }
    text.codes.push_back(text.texts.add(label_of(value)));
  }
  return text;
}

bool has_truths(const Column& column) {
  return std::ranges::any_of(
      kTruths, [&](std::string_view truth) { return column.texts.find(truth).has_value(); });
}

std::vector<Index> count_values(const Column& column) {
  std::vector<Index> counts(column.texts.size());
  for (std::size_t row = 0; row < column.codes.size(); ++row)
    counts[column.codes[row]] += column.repeats.empty() ? 1 : column.repeats[row];
  return counts;
}

std::string_view level_key(std::string_view text) {
  if (const auto truth = parse_truth(text)) return kTruths[*truth];
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos || point == 0) return text;
  const bool zeros = text.find_first_not_of('0', point + 1) == std::string_view::npos;
  return zeros && parse_double(text) ? text.substr(0, point) : text;
}

}  // namespace shoal
