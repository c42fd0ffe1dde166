// The parts of a table's predictions.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/apply/answer_columns.h"
#include "api/apply/table_application.h"
#include "model/core/shapley.h"

namespace shoal {
namespace {

/// Switches an Encoder's features between their own values and those of a typical row, until it is
/// destroyed. That row has each id's centre of a number, and its commonest value of a category.
class TypicalFeatures {
 public:
  /// `scalings` has one for each group, or null.
  TypicalFeatures(Dataset& data, std::span<const Scaling* const> scalings)
      : encoder_(data.encoder), present_(data.schema().features.size(), true) {
    const auto by_group = [&](const ColumnValues& own, const auto& value_of) {
      if (scalings.size() == 1) return own.constant(value_of(*scalings.front()));
      std::vector<double> by_row(data.frame->rows, NAN);
      for (Index group = 0; group < data.groups.size(); ++group) {
        if (scalings[group] == nullptr) continue;
        for (const Index row : data.groups.rows(group)) by_row[row] = value_of(*scalings[group]);
      }
      return own.with_values(std::move(by_row));
    };
    Index category = 0;
    Index dense = 0;
    for (const Feature& feature : data.schema().features) {
      const auto typical = [&](const Scaling& scaling) {
        if (feature.kind != FeatureKind::category) return scaling.inputs[dense].center;
        return scaling.commonest.empty() ? -1.0 : static_cast<double>(scaling.commonest[category]);
      };
      const std::span<ColumnValues> own = encoder_.values_of(std::ssize(others_));
      others_.emplace_back();
      for (const ColumnValues& values : own) {
        others_.back().push_back(by_group(values, typical));
        ++(feature.kind == FeatureKind::category ? category : dense);
      }
    }
  }
  TypicalFeatures(const TypicalFeatures&) = delete;
  TypicalFeatures& operator=(const TypicalFeatures&) = delete;
  ~TypicalFeatures() { keep_own(std::vector(present_.size(), true)); }

  void keep_own(const std::vector<bool>& present) {
    for (Index feature = 0; feature < std::ssize(present); ++feature) {
      if (present[feature] != present_[feature])
        std::ranges::swap_ranges(encoder_.values_of(feature), others_[feature]);
    }
    present_ = present;
  }

 private:
  Encoder& encoder_;
  std::vector<bool> present_;
  std::vector<std::vector<ColumnValues>> others_;  ///< What the encoder does not have now.
};

double log_odds(std::span<const double> probabilities, Index label) {
  constexpr double kLeast = 1e-300;
  double others = 0;
  for (Index i = 0; i < std::ssize(probabilities); ++i) others += i == label ? 0 : probabilities[i];
  return std::log(std::max(probabilities[label], kLeast) / std::max(others, kLeast));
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
  const Index rows = frame_.rows;
  const Index targets = std::ssize(schema.targets);
  const Index first_answer =
      std::ssize(answers.table.columns) - std::ssize(answer_columns(schema, 0));

  const auto explained = [&](Index t, Index row, std::span<const double> values) {
    if (values.size() == 1 || std::isnan(values.front())) return values.front();
    const Index predicted = answers.table.columns[first_answer + t].codes[row];
    if (predicted >= std::ssize(values)) return std::nan("");
    return log_odds(values, values.size() == 2 ? 1 : predicted);
  };
  std::vector<const Scaling*> scalings;
  for (const GroupModel* trained : entries_)
    scalings.push_back(trained != nullptr ? &trained->table->scaling : nullptr);
  TypicalFeatures features(*input_.data, scalings);
  const auto answers_with = [&](const std::vector<bool>& present) {
    features.keep_own(present);
    std::vector<double> all(targets * rows, NAN);
    input_.engine.pool.for_each(groups_.size(), [&](Index group) {
      if (entries_[group] == nullptr) return;
      predict_group(group, *entries_[group], [&](Index row, std::span<const double> values) {
        for (Index t = 0; t < targets; values = values.subspan(schema.targets[t++].answers()))
          all[t * rows + row] = explained(t, row, values.first(schema.targets[t].answers()));
      });
    });
    return all;
  };
  constexpr Index kPredictions = 64;
  const auto parts = shapley_parts(std::ssize(schema.features), kPredictions, answers_with);

  std::vector<std::string> names = names_of(schema.features);
  names.insert(names.begin(), "base");
  answers.first_part = std::ssize(answers.table.columns);
  for (Index t = 0; t < targets; ++t) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Column& column = add_part(answers.table, answer_name(names[i], schema, schema.targets[t]));
      for (Index row = 0; row < rows; ++row) column.numbers[row] = Packed(parts[i][t * rows + row]);
    }
  }
  input_.answer_repeats(answers.table);
  return answers;
}

}  // namespace shoal
