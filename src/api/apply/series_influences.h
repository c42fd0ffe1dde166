#pragma once

#include "api/apply/influence_tally.h"
#include "api/apply/series_visitor.h"

namespace shoal {

/// What the season, the events and the known columns do to forecasts. It explains those that some
/// of the series would have had at earlier origins, where the known columns have their true values.
class SeriesInfluences {
 public:
  /// `groups` are those that it may take its sample from.
  SeriesInfluences(ModelInput& input, std::span<const Index> groups);

  /// Any thread may call it.
  void add(const SeriesVisitor::Visit& one);
  [[nodiscard]] std::vector<Influences> summary() const;

 private:
  /// For the season, the events, and each known feature.
  using Tallies = std::vector<InfluenceTally>;

  void add_forecast(const SeriesVisitor::Visit& one, Index origin, Tallies& tallies) const;
  void add_events(const SeriesVisitor::Visit& one, InfluenceTally& tally) const;

  ModelInput& input_;
  const Schema& schema_;
  std::vector<std::string> names_;
  std::map<Index, std::vector<Tallies>> by_group_;  ///< And then by target.
};

}  // namespace shoal
