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

/// What one row adds to the sums behind those. `answers` are a value, or a probability for each
/// class, of which `chosen` is predicted.
std::array<double, 2> metric_terms(const Schema& schema, double truth,
                                   std::span<const double> answers, Index chosen);

/// The weights of rows from which one class's scores follow.
struct ClassSums {
  double weight = 0;     ///< Of the rows that have the class,
  double predicted = 0;  ///< that were given it,
  double found = 0;      ///< and both.
  /// Of all rows of the ids that have both this class and another. Each AUC is multiplied by it.
  double auc_weight = 0;
  double auc = 0;
  double baseline_auc = 0;
  double linear_auc = 0;

  ClassSums& operator+=(const ClassSums& other);
};

/// The weighted losses of a model and a rival on the same rows.
struct PairedLosses {
  Index rows = 0;
  double model = 0;
  double rival = 0;
  double squares = 0;  ///< Of each row's difference.

  void add(double model_loss, double rival_loss);
  PairedLosses& operator+=(const PairedLosses& other);
};

/// Weighted sums from which one target's scores follow, for a model and for its baseline.
struct MetricSums {
  using Sums = std::array<double, 2>;

  double weight = 0;  ///< Of the rows, or of their transcripts' tokens.
  Sums model{};
  Sums baseline{};
  /// Rows by their true class and the model's answer, for the pairs that occur.
  std::map<std::pair<Index, Index>, Index> confusion{};
  double transcripts = 0;    ///< Their weight,
  Edits edits{};             ///< and the model's errors in them.
  double linear_weight = 0;  ///< Of the rows that a linear model answered too.
  Sums linear{};
  // A model of the first release has none of these.
  std::vector<ClassSums> classes{};
  PairedLosses against_baseline{};
  PairedLosses against_linear{};

  /// The answers are a value each, or a probability for each class. The last may be empty.
  void add(const Schema& schema, const Target& target, double truth, double row_weight,
           std::span<const double> answers, std::span<const double> trivial,
           std::span<const double> linear_answers);
  void add_transcript(Index tokens, double row_weight, const Edits& own, const Edits& trivial);
  MetricSums& operator+=(const MetricSums& other);

  /// In the order of metric_names(); NaN with no rows.
  [[nodiscard]] Sums scores(const Schema& schema, const Sums& sums) const;
  /// The mean of one of the AUCs over the classes that have it; NaN with none.
  [[nodiscard]] double mean_auc(double ClassSums::*auc) const;
  [[nodiscard]] bool has_linear() const { return weight > 0 && linear_weight == weight; }
};

/// A tally for each target, over some rows.
struct Score {
  Index rows = 0;
  std::vector<MetricSums> targets;

  Score& operator+=(const Score& other);

  /// The mean over the targets of the model's loss as a share of the baseline's. That loss is the
  /// squared error (or with `absolute` the absolute one), the log loss or an error rate, as suits
  /// the schema. For positions it is e to the power of minus the Sharpe ratio. Class weights count.
  [[nodiscard]] double relative(const Schema& schema, bool absolute = false) const;
  /// Whether that is below 1, where the baseline leaves any room.
  [[nodiscard]] bool beats_baseline(const Schema& schema) const;
};

}  // namespace shoal
