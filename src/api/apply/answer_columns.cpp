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

std::vector<Column> answer_columns(const Schema& schema, Index rows,
                                   std::span<const QuantileLevel> levels) {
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
  for (const Target& target : schema.targets) {
    for (const QuantileLevel& level : levels)
      columns.push_back(empty_numbers(quantile_name(level.share, schema, target), rows));
  }
  return columns;
}

Column& add_part(Frame& table, std::string name) {
  while (std::ranges::count(table.columns, name, &Column::name) > 0) name += '_';
  return table.columns.emplace_back(empty_numbers(std::move(name), table.rows));
}

void set_answers(const Schema& schema, std::span<const double> values,
                 std::span<const ErrorQuantiles> errors, std::span<const QuantileLevel> levels,
                 Index row, std::span<Column> columns) {
  const std::size_t labels = schema.task == Task::classification ? schema.targets.size() : 0;
  auto column = columns.subspan(labels).begin();
  for (const double value : values) (column++)->numbers[row] = Packed(value);
  for (std::size_t t = 0; t < errors.size(); ++t) {
    for (const QuantileLevel& level : levels)
      (column++)->numbers[row] = Packed(errors[t].at(values[t], level.z));
  }
  for (std::size_t t = 0; t < labels; ++t) {
    const auto own = values.first(schema.targets[t].answers());
    if (!std::isnan(own.front()))
      columns[t].codes[row] = static_cast<Dictionary::Code>(schema.targets[t].choose_class(own));
    values = values.subspan(own.size());
  }
}

void set_names_apart(Frame& result) {
  std::set<std::string> taken;
  for (Index i = std::ssize(result.columns) - 1; i >= 0; --i) {
    std::string& name = result.columns[i].name;
    while (!taken.insert(name).second) name += '_';
  }
}

}  // namespace shoal
