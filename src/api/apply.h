#pragma once

#include <functional>
#include <vector>

#include "api/model_input.h"
#include "api/report/score_report.h"
#include "model/predictor.h"

namespace shoal {

/// A model that forecasts no numbers, applied to new rows.
class Application {
 public:
  using Scorer =
      std::function<Score(const Architecture&, const Entry&, std::span<const Index> rows)>;

  /// Throws if no row has a net, or with `strict` if any has none.
  explicit Application(ModelInput& input);

  Frame predict();
  /// The class that follows each series.
  Frame forecast();
  Evaluation evaluate();
  Evaluation evaluate(const Scorer& score);

  /// Calls `body` from many threads, for each group that has a net.
  void for_each_net(const std::function<void(Index group, const Entry&)>& body) const;

  [[nodiscard]] Index rows_without_net() const { return rows_without_net_; }

 private:
  ModelInput& input_;
  const TrainedModel& model_;
  const Frame& frame_;
  const Groups& groups_;
  Predictor predictor_;
  std::vector<const Entry*> entries_;  ///< For each group; null where it has no net.
  Entry adapted_;                      ///< To these rows, if the model goes by position.
  Index rows_without_net_ = 0;
};

}  // namespace shoal
