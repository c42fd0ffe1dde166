#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "io/csv_request.h"
#include "io/dates.h"

namespace shoal {

enum class Task { regression, classification };
constexpr Names<Task, 2> kTasks{"task", {"regression", "classification"}};

enum class FeatureKind { number, category, date };
constexpr Names<FeatureKind, 3> kFeatureKinds{"kind of column", {"number", "category", "date"}};

/// A column and the inputs that it becomes.
struct Feature {
  std::string name;
  FeatureKind kind = FeatureKind::number;
  /// Cells without a value in the training file. If any, a number or date gets an input that says
  /// so.
  Index missing = 0;

  /// A category's one-hot inputs, sorted; "" stands for missing. Any other value sets none of them.
  std::vector<std::string> levels{};
  Index rare_levels = 0;  ///< Values of the training file that got no input.

  /// A date is its count of days, and a sine and cosine for each of these periods, in days.
  std::vector<double> periods{};
  std::optional<DateOrder> date_order{};  ///< If the training file needed one.

  /// Its inputs that are not one-hot.
  [[nodiscard]] Index dense_inputs() const {
    return kind == FeatureKind::category ? 0 : 1 + 2 * std::ssize(periods) + (missing > 0 ? 1 : 0);
  }
};

struct Target {
  std::string name;
  std::vector<std::string> classes{};  ///< None for regression.

  /// What a prediction consists of: a value, or a probability for each class.
  [[nodiscard]] Index answers() const { return std::max<Index>(1, std::ssize(classes)); }
  /// Two classes share one logit.
  [[nodiscard]] Index outputs() const { return classes.size() == 2 ? 1 : answers(); }
};

struct LeftOut {
  std::string name;
  std::string reason;
};

/// What a table's columns mean to a model. All ids of a fleet share it.
///
/// A net's inputs are the dense inputs of all features in order, then their one-hot inputs.
struct Schema {
  Task task = Task::regression;
  std::vector<std::string> by;
  std::vector<Feature> features;
  std::vector<Target> targets;
  std::optional<std::string> weight;
  std::vector<LeftOut> left_out;
  std::optional<char> decimal;  ///< The mark that the training file used, if any.

  [[nodiscard]] Index dense_inputs() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index answers() const;

  /// Asks the reader for these columns alone, each read as in training.
  void request_columns(bool with_targets, CsvRequest& request) const;
};

}  // namespace shoal
