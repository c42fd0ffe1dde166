#include "api/apply/answer_columns.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace shoal {

Column empty_numbers(std::string name, Index rows) {
  return {.name = std::move(name), .numbers = std::vector(rows, Packed(std::nan("")))};
}

std::string answer_name(std::string_view stem, const Schema& schema, const Target& target) {
  return schema.targets.size() > 1 ? fmt::format("{}_{}", stem, target.name) : std::string(stem);
}

std::string quantile_name(double level, const Schema& schema, const Target& target) {
  return answer_name(fmt::format("q{}", level), schema, target);
}

std::vector<Column> answer_columns(const Schema& schema, Index rows) {
  std::vector<Column> columns;
  for (const Target& target : schema.targets) {
    const std::string name = answer_name("prediction", schema, target);
    if (target.classes.empty()) {
      columns.push_back(empty_numbers(name, rows));
      continue;
    }
    Column& labels = columns.emplace_back(Column{.name = name, .kind = Column::Kind::text});
    for (const std::string& label : target.classes) labels.texts.add(label);
    labels.codes.assign(rows, labels.texts.add(""));
  }
  for (const Target& target : schema.targets) {
    for (const std::string& label : target.classes) {
      columns.push_back(empty_numbers(probability_name(schema, target, label), rows));
    }
  }
  return columns;
}

Column& add_part(Frame& table, std::string name) {
  while (std::ranges::count(table.columns, name, &Column::name) > 0) name += '_';
  return table.columns.emplace_back(empty_numbers(std::move(name), table.rows));
}

void set_names_apart(Frame& result) {
  std::set<std::string> taken;
  for (Index i = std::ssize(result.columns) - 1; i >= 0; --i) {
    std::string& name = result.columns[i].name;
    while (!taken.insert(name).second) name += '_';
  }
}

}  // namespace shoal
