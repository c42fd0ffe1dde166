#include "api/apply/part_rows.h"

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

/// The columns of text that hold numbers to this part, and categories or dates to another.
std::vector<Index> numbers_in_text(const Schema& all, const Schema& part, const Frame& frame) {
  const ColumnFinder finder(frame.names());
  std::vector<Index> places;
  for (const Feature& feature : all.features) {
    if (feature.kind == FeatureKind::number) continue;
    const auto own = std::ranges::find(part.features, feature.name, &Feature::name);
    const auto place = finder.find(feature.name);
    if (own != part.features.end() && own->kind == FeatureKind::number && place &&
        frame.columns[*place].kind == Column::Kind::text)
      places.push_back(*place);
  }
  return places;
}

/// Its first word is a bad cell.
Column parse_column(const Column& text, const MissingMarks& marks, char decimal) {
  std::vector<std::optional<double>> values(text.texts.size());
  for (Index code = 0; code < text.texts.size(); ++code) {
    std::optional<double>& value = values[code] = parse_number(text.texts[code], decimal);
    if (const auto truth = parse_truth(text.texts[code])) value = *truth;
    if (marks.among_numbers(text.texts[code]) || (value && marks.is_sentinel(*value))) value = NAN;
    if (value && std::abs(*value) > Packed::kLargest) value.reset();
  }
  Column column{.name = text.name};
  for (Index row = 0; row < std::ssize(text.codes); ++row) {
    const std::optional<double> value = values[text.codes[row]];
    if (!value && !column.bad_cell) column.bad_cell = {row, std::string(text.text(row))};
    column.numbers.push_back(Packed::of_any(value.value_or(NAN)));
    column.missing += std::isnan(column.number(row)) ? 1 : 0;
  }
  return column;
}

}  // namespace

Data rows_for_part(const ModelInput& merged, const Schema& part,
                   const std::shared_ptr<const Frame>& frame, std::span<const Index> rows) {
  const auto parse = [&](Frame& table, bool has_other_parts) {
    for (const Index place : numbers_in_text(merged.model.schema, part, table)) {
      Column& column = table.columns[place];
      column = parse_column(column, merged.settings.missing(),
                            merged.settings.csv.decimal.value_or(part.decimal.value_or('.')));
      if (has_other_parts) column.bad_cell.reset();
    }
  };
  const auto needs_parsing = [&](const Frame& table) {
    return !numbers_in_text(merged.model.schema, part, table).empty();
  };
  const bool has_all = std::ssize(rows) == frame->rows;
  if (has_all && !frame->whole && !needs_parsing(*frame))
    return Internals::table(std::const_pointer_cast<Frame>(frame));

  const auto own = std::make_shared<Frame>(frame->select(rows));
  parse(*own, false);
  if (has_all && !frame->whole) return Internals::table(own);
  Whole whole = frame->whole ? *frame->whole : Whole{part.clock ? frame : nullptr};
  if (whole.outline && needs_parsing(*whole.outline)) {
    const auto outline = std::make_shared<Frame>(*whole.outline);
    parse(*outline, true);
    whole.outline = outline;
  }
  own->whole = std::make_shared<const Whole>(std::move(whole));
  return Internals::table(own);
}

}  // namespace shoal
