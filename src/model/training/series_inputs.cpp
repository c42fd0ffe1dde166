#include "model/training/series_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/series/scaled_series.h"
#include "data/series/timeline.h"
#include "data/table/holdout.h"
#include "data/table/profile.h"

namespace shoal {
namespace {

constexpr Index kMostJointTargets = 8;
/// A column that varies has an input for each of its values at each lag. One that is fixed in each
/// series has no lags.
constexpr Index kMostCheapLevels = 3;
constexpr Index kMostCheapFixedLevels = 12;
constexpr std::size_t kStretches = 40;
constexpr double kLeastEvidence = 3;  ///< In standard deviations.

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

/// Whether the mean score that follows each of the column's values by `lag` rows, in the first half
/// of each series, foretells the scores of the second half. Series move together and values linger,
/// so the evidence is counted by stretches of time rather than by rows.
bool depends_on(std::span<const double> scores, const Column& column, const SeriesRows& series,
                std::span<const Tick> ticks, std::size_t lag) {
  const auto for_each_row = [&](bool second_half, const auto& visit) {
    for (const std::vector<Index>& own : series) {
      const std::size_t half = own.size() / 2;
      for (std::size_t i = std::max(lag, second_half ? half : 0);
           i < (second_half ? own.size() : half); ++i) {
        if (!std::isnan(scores[own[i]])) visit(own[i], column.codes[own[i - lag]]);
      }
    }
  };
  struct Mean {
    double sum = 0;
    double count = 0;

    void add(double value) {
      sum += value;
      ++count;
    }
    [[nodiscard]] double value() const { return count > 0 ? sum / count : 0; }
  };
  std::vector<Mean> levels(column.texts.size());
  Mean earlier;
  for_each_row(false, [&](Index row, Index code) {
    levels[code].add(scores[row]);
    earlier.add(scores[row]);
  });
  Mean later;
  Tick first = kEndOfTime;
  Tick last = -kEndOfTime;
  for_each_row(true, [&](Index row, Index /*code*/) {
    later.add(scores[row]);
    first = std::min(first, ticks[row]);
    last = std::max(last, ticks[row]);
  });

  std::array<double, kStretches> gains{};
  for_each_row(true, [&](Index row, Index code) {
    const double share = ticks_between(first, ticks[row]) / (ticks_between(first, last) + 1);
    const Mean& level = levels[code];
    const double effect = (level.sum - level.count * earlier.value()) / (level.count + 1);
    gains.at(std::min(static_cast<std::size_t>(share * kStretches), kStretches - 1)) +=
        effect * (scores[row] - later.value());
  });
  const double total = std::accumulate(gains.begin(), gains.end(), 0.0);
  return total > kLeastEvidence *
                     std::sqrt(std::inner_product(gains.begin(), gains.end(), gains.begin(), 0.0));
}

bool is_fixed(const Column& column, const SeriesRows& series) {
  return std::ranges::all_of(series, [&](const std::vector<Index>& rows) {
    return std::ranges::all_of(
        rows, [&](Index row) { return column.codes[row] == column.codes[rows.front()]; });
  });
}

/// What stands for 100% in a column of percentages, which its cells or its name show it to be.
std::optional<double> whole_of(const Column& column, const std::string& name) {
  if (column.has_percent_sign) return 1;
  const std::string folded = fold(name);
  const auto is_in_name = [&](std::string_view word) {
    return folded.find(word) != std::string::npos;
  };
  if (std::ranges::none_of(std::array{"%", "percent", "pct"}, is_in_name)) return std::nullopt;
  return 100;
}

}  // namespace

void choose_series_inputs(TrainedModel& model, Columns& columns, const TrainOptions& options,
                          std::span<const std::string> kept) {
  Schema& schema = model.schema;
  schema.separate_targets = std::ssize(schema.targets) > kMostJointTargets;
  for (Target& target : schema.targets)
    target.whole = whole_of(columns.numbers(target.name), target.name);
  std::vector<std::string> doubtful;
  for (Feature& feature : schema.features) {
    // A column of events is blank on ordinary days.
    if (feature.timing == Timing::known && feature.kind == FeatureKind::category &&
        5 * TextProfile(columns.text(feature.name), columns.missing()).missing >
            columns.frame().rows)
      feature.imputation = Imputation::mean;
    if (feature.timing == Timing::past && std::ssize(feature.levels) > kMostCheapLevels &&
        std::ranges::count(kept, feature.name) == 0)
      doubtful.push_back(feature.name);
  }
  if (doubtful.empty()) return;

  const Times times(columns, *schema.clock, schema.clock->date_order);
  const Groups groups(columns, schema.by, &times);
  SeriesRows series;
  for (const Index group : groups.sorted()) {
    std::vector<Index>& rows = series.emplace_back(groups.rows(group));
    const double share = 1 - options.validate.value_or(kDefaultValidation);
    rows.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(rows.size()))));
  }
  std::erase_if(doubtful, [&](const std::string& name) {
    const Column& column = columns.text(name);
    if (!is_fixed(column, series)) return false;
    if (column.texts.size() <= kMostCheapFixedLevels) return true;
    if (model.pooling == Pooling::none) {
      schema.leave_out(name, "it has one value in each series, which only shared nets can use");
    } else if (2 * column.texts.size() > groups.size()) {
      schema.leave_out(name, "it only names the series");
    }
    return true;
  });

  constexpr std::size_t kMostLag = 7;
  for (std::size_t i = 0; i < 2 * schema.targets.size() && !doubtful.empty(); ++i) {
    const auto scores =
        standard_scores(columns.numbers(schema.targets[i / 2].name), series, i % 2 == 1);
    for (std::size_t lag = 0; lag <= kMostLag; ++lag) {
      std::erase_if(doubtful, [&](const std::string& name) {
        return depends_on(scores, columns.text(name), series, times.ticks(), lag);
      });
    }
  }
  for (const std::string& name : doubtful)
    schema.leave_out(name, "the target does not depend on it");
}

}  // namespace shoal
