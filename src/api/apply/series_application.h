#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "api/apply/application.h"
#include "api/report/series_scores.h"

namespace shoal {

/// A forecaster applied to new rows.
class SeriesApplication final : public Application {
 public:
  explicit SeriesApplication(ModelInput& input);

  /// The horizon's steps after each series' history. `future` may be null.
  Answers forecast(const Data* future) override;
  /// Each row from the steps before it.
  Answers predict() override;
  Report evaluate() override;
  Plots plots() override;

 private:
  /// One target of one series, with what the model has for it.
  struct Visit {
    Index group;
    const GroupModel* entry;  ///< Null for an id that training never saw.
    const SeriesTarget& track;
    const Forecaster& forecaster;
    Index first;  ///< The first origin that may be used.
  };
  struct Remarks;
  /// Gives the first origin that a job wants.
  using FirstOrigin = std::function<Index(const Series&, const GroupModel*)>;

  /// Visits every series that can be forecast, from many threads, and then reports on the others.
  /// `on_series` first gets each that has a history.
  void for_each(const FirstOrigin& first_origin, const std::function<void(const Visit&)>& visit,
                const std::function<void(const Series&, Index group)>& on_series = {});
  void report(std::span<const Remarks> remarks);
  [[nodiscard]] std::string_view id_of(Index group) const;
  void read_future(const Data& future);

  ModelInput& input_;
  const Schema& schema_;
  const TrainedModel& model_;
  Panel panel_;
  std::vector<Index> groups_;  ///< Those to work on, by id.
  Schema future_schema_;
  std::unique_ptr<Dataset> future_;
  std::vector<std::string> fallbacks_;
  Index rows_without_net_ = 0;
};

}  // namespace shoal
