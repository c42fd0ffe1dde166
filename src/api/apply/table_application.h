#pragma once

#include "api/apply/application.h"
#include "model/forecast/quantile_level.h"
#include "model/table/predictor.h"

namespace shoal {

/// A model of rows, sequences or recordings, applied to new ones.
class TableApplication : public Application {
 public:
  explicit TableApplication(ModelInput& input);

  Answers predict() override { return predict(quantile_levels()); }
  /// The class that follows each series.
  Answers forecast(const Data* future) override;
  Answers explain(const Data* future) override;
  Report evaluate() override;
  Plots plots(const Data* future) override;

 protected:
  /// Calls `body` from many threads, for each group that has a trained member.
  void for_each_group(const std::function<void(Index group, const GroupModel&)>& body) const;
  [[nodiscard]] virtual Score score(const TableMember& member, const Scaling& scaling,
                                    std::span<const Index> rows) const {
    return predictor_.score(member, scaling, rows);
  }

  ModelInput& input_;
  Index rows_without_net_ = 0;

 private:
  /// Those of --quantiles. It warns of ids that have no errors to give them, or throws if all do.
  std::vector<QuantileLevel> quantile_levels();
  Answers predict(std::span<const QuantileLevel> levels);
  /// The ends of a group's rows that have an answer.
  [[nodiscard]] std::vector<Index> answered_ends(Index group) const;

  const TrainedModel& model_;
  const Frame& frame_;
  const Groups& groups_;
  Predictor predictor_;
  std::vector<const GroupModel*>
      entries_;  ///< For each group; null where it has no trained member.
};

}  // namespace shoal
