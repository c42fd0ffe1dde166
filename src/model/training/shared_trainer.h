#pragma once

#include <optional>
#include <vector>

#include "model/training/series_job.h"

namespace shoal {

/// Trains the nets that all series share, for one target.
class SharedTrainer {
 public:
  SharedTrainer(SeriesJob& job, Index target);

  /// What its two stages add to Meter::done for each series.
  static Index meter_share(Pooling pooling);

  /// On the steps before each series' boundary, unless --init brought nets.
  void train();
  /// Once the series are scored: measures its trust, and takes in all of their steps.
  void catch_up();

 private:
  using Scales = std::vector<std::optional<SeriesScale>>;  ///< By group.
  /// The signals of all series.
  struct Shown {
    std::vector<std::optional<ScaledSeries>> signals;
    std::vector<TrainSpan> spans;
  };

  void train_afresh(bool on_all);
  /// Measures or updates `scales` on the way.
  Shown show(const SeriesTransform& view, bool on_all, Scales& scales) const;
  /// The sum of term(past, group) over the series, in the order of their ids.
  template <class Term>
  auto sum_over_series(const Term& term) const;
  [[nodiscard]] Index end_of(Index group, bool on_all) const {
    return on_all ? job_.summary.history(group) : job_.work[group].boundary;
  }
  [[nodiscard]] std::optional<SeriesScale>& scale_of(Index group) const {
    return job_.work[group].entry.tracks[target_].shared_scale;
  }

  SeriesJob& job_;
  Index target_;
  Ensemble& team_;
  bool continues_;
  Index meter_share_;
};

}  // namespace shoal
