#pragma once

#include <array>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "data/table/schema.h"
#include "model/table/edits.h"

namespace shoal {

/// A model's two scores. The first is its headline.
std::array<std::string_view, 2> metric_names(const Schema& schema);

/// Weighted sums from which one target's scores follow, for a model and for its baseline.
struct MetricSums {
  using Sums = std::array<double, 2>;

  double weight = 0;  ///< Of the rows, or of their transcripts' tokens.
  Sums model{};
  Sums baseline{};
  /// Rows by their true class and the model's answer, for the pairs that occur.
  std::map<std::pair<Index, Index>, Index> confusion{};
  double transcripts = 0;  ///< Their weight,
  Edits edits{};           ///< and the model's errors in them.

  /// `answers` and `trivial` are a value each, or a probability for each class.
  void add(const Schema& schema, double truth, double row_weight, std::span<const double> answers,
           std::span<const double> trivial);
  void add_transcript(Index tokens, double row_weight, const Edits& own, const Edits& trivial);
  MetricSums& operator+=(const MetricSums& other);

  /// In the order of metric_names(); NaN with no rows.
  [[nodiscard]] Sums scores(const Schema& schema, const Sums& sums) const;
};

/// A tally for each target, over some rows.
struct Score {
  Index rows = 0;
  std::vector<MetricSums> targets;

  Score& operator+=(const Score& other);

  /// The mean over the targets of the model's loss as a share of the baseline's. That loss is the
  /// squared error (or with `absolute` the absolute one), the log loss or an error rate, as suits
  /// the schema. For positions it is e to the power of minus the Sharpe ratio.
  [[nodiscard]] double relative(const Schema& schema, bool absolute = false) const;
  /// Whether that is below 1, where the baseline leaves any room.
  [[nodiscard]] bool beats_baseline(const Schema& schema) const;
};

/// The most probable class; the first of equals.
Index best_class(std::span<const double> probabilities);

}  // namespace shoal
