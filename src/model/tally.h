#pragma once

#include <array>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "data/schema.h"

namespace shoal {

/// The two scores of a task. The first is its headline.
constexpr std::array<std::string_view, 2> metric_names(Task task) {
  if (task == Task::regression) return {"rmse", "mae"};
  return {"accuracy", "log_loss"};
}

/// Weighted sums from which one target's scores follow, for a model and for its baseline.
struct Tally {
  using Sums = std::array<double, 2>;

  double weight = 0;
  Sums model{};
  Sums baseline{};
  /// Rows by their true class and the model's answer, for the pairs that occur.
  std::map<std::pair<Index, Index>, Index> confusion{};

  /// `answers` and `trivial` are a value each, or a probability for each class.
  void add(Task task, double truth, double row_weight, std::span<const double> answers,
           std::span<const double> trivial);
  Tally& operator+=(const Tally& other);

  /// In the order of metric_names(); NaN with no rows.
  [[nodiscard]] Sums scores(Task task, const Sums& sums) const;
};

/// A tally for each target, over some rows.
struct Score {
  Index rows = 0;
  std::vector<Tally> targets;

  Score& operator+=(const Score& other);

  /// The mean over the targets of sum `metric` as a share of the baseline's.
  [[nodiscard]] double relative(int metric) const;
};

/// The most probable class; the first of equals.
Index best_class(std::span<const double> probabilities);

}  // namespace shoal
