// The parts of a table's predictions, row by row and summed up.

#include "api/apply/answer_columns.h"
#include "api/apply/influence_tally.h"
#include "api/apply/table_application.h"
#include "base/append.h"
#include "data/table/sampling.h"
#include "model/table/table_parts.h"

namespace shoal {
namespace {

Influence influence_of(const Feature& feature, Columns& columns, std::span<const Index> rows,
                       const std::function<double(Index row)>& part_of) {
  const bool is_number = feature.kind == FeatureKind::number;
  const Column& column = is_number ? columns.numbers(feature.name) : columns.text(feature.name);
  InfluenceTally tally;
  for (const Index row : rows) {
    if (feature.kind == FeatureKind::category) {
      tally.add(level_key(column.text(row)), part_of(row));
    } else {
      tally.add(is_number ? column.number(row) : NAN, part_of(row));
    }
  }
  return std::move(tally).summary(feature.name);
}

}  // namespace

Answers TableApplication::explain(const Data* future) {
  const Schema& schema = input_.data->schema();
  if (future != nullptr || input_.settings.given_horizon)
    fail_usage("--future and --horizon are for forecasts of numbers, and this model makes none");
  if (schema.recording || schema.task == Task::ctc)
    fail_usage("explain is for columns of numbers and categories, and this model {}",
               schema.recording ? "reads recordings" : "gives transcripts");
  Answers answers = predict({});
  std::vector<TableParts::Rows> by_group(groups_.size());
  for (Index group = 0; group < groups_.size(); ++group) {
    if (entries_[group] != nullptr) by_group[group] = {entries_[group], answered_ends(group)};
  }
  std::vector<TableParts::Quantity> quantities;
  for (const Target& target : schema.targets) {
    quantities.push_back({std::ssize(quantities),
                          target.classes.size() == 2 ? std::optional<Index>(1) : std::nullopt});
  }
  const TableParts parts(*input_.data, predictor_, input_.engine.pool, by_group, quantities);

  answers.first_part = std::ssize(answers.table.columns);
  std::vector<std::string> names = names_of(schema.features);
  names.insert(names.begin(), "base");
  for (Index t = 0; t < std::ssize(schema.targets); ++t) {
    for (Index i = 0; i < std::ssize(names); ++i) {
      Column& column = add_part(answers.table, answer_name(names[i], schema, schema.targets[t]));
      for (Index row = 0; row < frame_.rows; ++row)
        column.numbers[row] = Packed(parts.at(t, i, row));
    }
  }
  input_.answer_repeats(answers.table);
  return answers;
}

Plots TableApplication::plots(const Data* future) {
  const Schema& schema = input_.data->schema();
  if (future != nullptr)
    fail_usage("--future is for forecasts of numbers, and this model makes none");
  if (!has_influences(schema))
    fail_usage("a report plots nothing of such data; leave it out, or score it with eval");
  const Index features = std::ssize(schema.features);
  const Index most_rows = std::clamp<Index>(40'000 / features, 100, 2000);
  const std::vector<Index> sampled = some_of(groups_.sorted(), most_rows / 20);
  std::vector<TableParts::Rows> by_group(groups_.size());
  std::vector<Index> rows;
  for (const Index group : sampled) {
    if (entries_[group] == nullptr) continue;
    by_group[group] = {entries_[group],
                       some_of(answered_ends(group), most_rows / std::ssize(sampled))};
    append(rows, by_group[group].ends);
  }

  constexpr Index kMostPlots = 8;
  Plots plots;
  std::vector<TableParts::Quantity> quantities;
  for (Index t = 0; t < std::ssize(schema.targets); ++t) {
    const Target& target = schema.targets[t];
    for (Index label = target.classes.size() == 2 ? 1 : 0;
         label < target.answers() && std::ssize(quantities) < kMostPlots; ++label) {
      quantities.push_back({t, label});
      plots.influences.push_back({target.name, target.classes.empty()
                                                   ? target.name
                                                   : "log odds of " + target.classes[label]});
    }
  }
  const TableParts parts(*input_.data, predictor_, input_.engine.pool, by_group, quantities);
  for (Index i = 0; i < std::ssize(quantities) * features; ++i) {
    plots.influences[i / features].inputs.push_back(
        influence_of(schema.features[i % features], input_.data->columns, rows,
                     [&](Index row) { return parts.at(i / features, 1 + i % features, row); }));
  }
  return plots;
}

}  // namespace shoal
