#pragma once

#include "api/apply/model_input.h"
#include "api/report/model_report.h"
#include "shoal/report.h"

namespace shoal {

/// A table of results, with what its report says of it.
struct Answers {
  Frame table;
  Index rows_without_net = 0;
  /// For series, the ids that got a naive forecast.
  std::optional<std::vector<std::string>> fallbacks{};
  std::string summary{};  ///< If it is empty, the rows that have numbers are counted.
  /// In an explanation, the columns from this one on are each target's parts in turn.
  std::optional<Index> first_part{};
};

/// A model applied to new rows. Each job throws a UsageError if this kind of model cannot do it.
class Application {
 public:
  virtual ~Application() = default;

  virtual Answers predict() = 0;
  /// `future` may be null.
  virtual Answers forecast(const Data* future) = 0;
  /// The rows of forecast() for a forecaster of numbers, or else of predict(), with their parts.
  virtual Answers explain(const Data* future) = 0;
  virtual Report evaluate() = 0;
  /// `future` may be null.
  virtual Plots plots(const Data* future) = 0;
};

/// What rows are read for, to explain them or to plot them.
inline Use use_to_explain(const Schema& schema) {
  return schema.forecasts() ? Use::forecast : Use::predict;
}

/// Whether a report can show what the features of such a table do to its predictions.
inline bool has_influences(const Schema& schema) {
  return !schema.recording && !schema.image && !schema.by_position && schema.task != Task::ctc;
}

/// For a forecaster.
std::unique_ptr<Application> make_series_application(ModelInput& input);

/// For any model. Throws if no row has a member to answer it, or with `strict` if any has none.
std::unique_ptr<Application> make_application(ModelInput& input);

}  // namespace shoal
