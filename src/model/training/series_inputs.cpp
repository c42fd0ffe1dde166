#include "model/training/series_inputs.h"

#include <algorithm>
#include <cmath>

#include "data/series/scaled_series.h"
#include "data/table/holdout.h"

namespace shoal {
namespace {

constexpr Index kMostJointTargets = 8;
/// A column that varies has an input for each of its values at each lag. One that is fixed in each
/// series has no lags.
constexpr Index kMostCheapLevels = 3;
constexpr Index kMostCheapFixedLevels = 12;

/// The rows that train first, series by series.
using SeriesRows = std::vector<std::vector<Index>>;

/// For each row, its target or the change to it, standardised within its series. NaN if unknown.
std::vector<double> standard_scores(const Column& target, const SeriesRows& series, bool changes) {
  std::vector<double> scores(target.number_count(), NAN);
  for (const std::vector<Index>& rows : series) {
    std::vector<double> values(rows.size(), NAN);
    for (std::size_t i = changes ? 1 : 0; i < rows.size(); ++i)
      values[i] = target.number(rows[i]) - (changes ? target.number(rows[i - 1]) : 0);
    const Scale scale = input_scale(values);
    for (std::size_t i = 0; i < rows.size() && scale.spread > 0; ++i)
      scores[rows[i]] = (values[i] - scale.center) / scale.spread;
  }
  return scores;
}

/// A one-way analysis of variance: whether the scores differ by the column's value `lag` rows
/// before, by more than chance would make them in many such tests.
bool depends_on(std::span<const double> scores, const Column& column, const SeriesRows& series,
                std::size_t lag) {
  std::vector<std::pair<double, double>> sums(column.texts.size());
  double squares = 0;
  double rows = 0;
  for (const std::vector<Index>& own : series) {
    for (std::size_t i = lag; i < own.size(); ++i) {
      const double score = scores[own[i]];
      if (std::isnan(score)) continue;
      auto& [sum, count] = sums[column.codes[own[i - lag]]];
      sum += score;
      ++count;
      squares += score * score;
      ++rows;
    }
  }
  double between = 0;
  double levels = 0;
  for (const auto& [sum, count] : sums) {
    between += count > 0 ? sum * sum / count : 0;
    levels += count > 0 ? 1 : 0;
  }
  return between * rows > squares * (levels + 5 * std::sqrt(2 * levels));
}

bool is_fixed(const Column& column, const SeriesRows& series) {
  return std::ranges::all_of(series, [&](const std::vector<Index>& rows) {
    return std::ranges::all_of(
        rows, [&](Index row) { return column.codes[row] == column.codes[rows.front()]; });
  });
}

}  // namespace

void choose_series_inputs(TrainedModel& model, Columns& columns, const TrainOptions& options,
                          bool named_features) {
  Schema& schema = model.schema;
  schema.separate_targets = std::ssize(schema.targets) > kMostJointTargets;
  std::vector<std::string> doubtful;
  for (const Feature& feature : schema.features) {
    if (feature.timing == Timing::past && std::ssize(feature.levels) > kMostCheapLevels)
      doubtful.push_back(feature.name);
  }
  if (doubtful.empty() || named_features) return;

  const Times times(columns, *schema.clock, schema.clock->date_order);
  const Groups groups(columns, schema.by, &times);
  SeriesRows series;
  for (const Index group : groups.sorted()) {
    std::vector<Index>& rows = series.emplace_back(groups.rows(group));
    const double share = 1 - options.validate.value_or(kDefaultValidation);
    rows.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(rows.size()))));
  }
  const auto leave_out = [&](const std::string& name, const char* reason) {
    schema.left_out.push_back({name, reason});
    std::erase_if(schema.features, [&](const Feature& feature) { return feature.name == name; });
  };
  std::erase_if(doubtful, [&](const std::string& name) {
    const Column& column = columns.text(name);
    if (!is_fixed(column, series)) return false;
    if (column.texts.size() <= kMostCheapFixedLevels) return true;
    if (model.pooling == Pooling::none) {
      leave_out(name, "it has one value in each series, which only shared nets can use");
    } else if (2 * column.texts.size() > groups.size()) {
      leave_out(name, "it only names the series");
    }
    return true;
  });

  constexpr std::size_t kMostLag = 7;
  for (std::size_t i = 0; i < 2 * schema.targets.size() && !doubtful.empty(); ++i) {
    const auto scores =
        standard_scores(columns.numbers(schema.targets[i / 2].name), series, i % 2 == 1);
    for (std::size_t lag = 0; lag <= kMostLag; ++lag) {
      std::erase_if(doubtful, [&](const std::string& name) {
        return depends_on(scores, columns.text(name), series, lag);
      });
    }
  }
  for (const std::string& name : doubtful) leave_out(name, "the target does not depend on it");
}

}  // namespace shoal
