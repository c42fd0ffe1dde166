#include "api/apply/joined_tables.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "api/apply/answer_columns.h"
#include "model/merged_model.h"

namespace shoal {

void add_other_classes(const Schema& own, const Schema& all, Answers& result) {
  Frame& answers = result.table;
  const Index targets = std::ssize(own.targets);
  const Index end = result.first_part.value_or(std::ssize(answers.columns));
  const Index first = end - targets - own.answers();
  const std::span<const Column> given = std::span(answers.columns).subspan(first);
  const std::span<Column> parts = std::span(answers.columns).subspan(end);
  std::vector<Column> wide = answer_columns(all, answers.rows);
  for (Index t = 0, from = targets, to = targets; t < targets; ++t) {
    const std::vector<Index> places = class_places(own.targets[t], all.targets[t]);
    for (Index row = 0; row < answers.rows; ++row) {
      if (std::isnan(given[from].number(row))) continue;
      wide[t].codes[row] = static_cast<Dictionary::Code>(
          places[std::ranges::find(own.targets[t].classes, given[t].text(row)) -
                 own.targets[t].classes.begin()]);
      for (Index i = 0; i < all.targets[t].answers(); ++i) wide[to + i].numbers[row] = Packed(0);
      for (Index i = 0; i < std::ssize(places); ++i)
        wide[to + places[i]].numbers[row] = given[from + i].numbers[row];
      // Among more than two classes, the log odds are those of the predicted one.
      if (places.size() != 2 || all.targets[t].answers() == 2 || given[t].codes[row] == 1) continue;
      for (Column& part : parts.subspan(t * parts.size() / targets, parts.size() / targets))
        part.numbers[row] = Packed(-part.number(row));
    }
    from += own.targets[t].answers();
    to += all.targets[t].answers();
  }
  if (result.first_part) result.first_part = first + std::ssize(wide);
  std::ranges::move(parts, std::back_inserter(wide));
  answers.columns.resize(first);
  std::ranges::move(wide, std::back_inserter(answers.columns));
}

void fill_absent_parts(Index first_part, Frame& table) {
  const std::span<Column> parts = std::span(table.columns).subspan(first_part);
  for (Column& part : parts) {
    for (Index row = 0; row < table.rows; ++row) {
      if (std::isnan(part.number(row)) && !std::isnan(parts.front().number(row)))
        part.numbers[row] = Packed(0);
    }
  }
}

Frame stack_tables(std::span<const Frame> tables) {
  Frame all;
  for (const Frame& table : tables) all.rows += table.rows;
  std::map<std::string_view, std::size_t> places;
  Index first = 0;
  for (const Frame& table : tables) {
    for (const Column& column : table.columns) {
      const auto [place, is_new] = places.emplace(column.name, all.columns.size());
      if (is_new && column.kind == Column::Kind::numbers) {
        all.columns.push_back(empty_numbers(column.name, all.rows));
      } else if (is_new) {
        all.columns.push_back({.name = column.name, .kind = column.kind});
      }
      Column& joined = all.columns[place->second];
      if (column.kind == Column::Kind::numbers) {
        std::ranges::copy(column.numbers, joined.numbers.begin() + first);
        continue;
      }
      if (std::ssize(joined.codes) < first) joined.codes.resize(first, joined.texts.add(""));
      std::vector<Dictionary::Code> codes(column.texts.size());
      for (Index code = 0; code < column.texts.size(); ++code)
        codes[code] = joined.texts.add(column.texts[code]);
      for (const Dictionary::Code code : column.codes) joined.codes.push_back(codes[code]);
    }
    first += table.rows;
  }
  for (Column& column : all.columns) {
    if (column.kind == Column::Kind::text && std::ssize(column.codes) < all.rows)
      column.codes.resize(all.rows, column.texts.add(""));
  }
  return all;
}

void reorder_rows(Frame& table, std::span<const Index> order) {
  const auto reorder = [&](auto& cells) {
    const auto before = cells;
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = before[order[i]];
  };
  for (Column& column : table.columns) {
    reorder(column.numbers);
    reorder(column.codes);
  }
}

}  // namespace shoal
