#pragma once

#include <functional>
#include <memory>

#include "api/apply/model_input.h"
#include "data/series/panel.h"

namespace shoal {

/// What a model has for one target of a series, with the parts that training never found for it
/// measured on its steps before `first`. It moves `first` on if those are too few. `trained` is
/// null for an id that training never saw.
SeriesTarget target_for(const TrainedModel& model, const GroupModel* trained,
                        const TargetHistory& past, Index& first);

/// Pairs each series of new rows with what a forecaster has for it.
class SeriesVisitor {
 public:
  /// One target of one series, with what the model has for it.
  struct Visit {
    Index group;
    const GroupModel* trained;  ///< Null for an id that training never saw.
    const Ensemble& members;    ///< Its own.
    const SeriesTarget& trained_target;
    const Forecaster& forecaster;
    Index first;  ///< The first origin that may be used.
  };

  /// Gives the first origin that a job wants. A job with none wants the steps ahead.
  using FirstOrigin = std::function<Index(const Series&, const GroupModel*)>;

  /// `future` may be null. With `all_ids`, it does not keep to that of --id.
  explicit SeriesVisitor(ModelInput& input, const Data* future = nullptr, bool all_ids = false);

  [[nodiscard]] const Panel& panel() const { return panel_; }
  /// Null if there is none.
  [[nodiscard]] const Dataset* future() const { return future_.get(); }
  /// Those to work on, by id.
  [[nodiscard]] std::span<const Index> groups() const { return groups_; }
  [[nodiscard]] std::string_view id_of(Index group) const {
    return input_.has_ids() ? input_.data->groups.id(group) : *input_.chosen;
  }

  /// Visits every series that can be forecast, from many threads, and then reports on the others.
  /// `on_series` first gets each that has a history; with it, none of those goes without a
  /// forecast.
  void for_each(const FirstOrigin& first_origin, const std::function<void(const Visit&)>& visit,
                const std::function<void(const Series&, Index group)>& on_series = {});

  // What that found:
  std::vector<std::string> fallbacks;  ///< The ids that got a naive forecast.
  Index rows_without_net = 0;

 private:
  /// What to tell the user about one series.
  struct Remarks {
    std::string no_forecast;
    std::string fallback;
    std::string other_calendar;
    std::string wild;
    bool is_known = false;  ///< Whether it has a history, and the model could have nets for it.
  };

  std::unique_ptr<Dataset> read_future(const Data& future);
  void report(std::span<const Remarks> remarks);

  ModelInput& input_;
  const Schema& schema_;
  const TrainedModel& model_;
  std::vector<Index> groups_;
  Schema future_schema_;
  std::unique_ptr<Dataset> future_;
  Panel panel_;
};

}  // namespace shoal
