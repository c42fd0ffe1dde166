#pragma once

#include <optional>
#include <vector>

#include "options/settings.h"
#include "series/panel.h"

namespace shoal {

/// What must be known of all series before any of them trains.
class Survey {
 public:
  Survey(const Panel& panel, const Settings& settings, Pooling pooling, ThreadPool& pool);

  [[nodiscard]] Index history(Index group) const { return history_[group]; }
  /// The steps that train before the rest are scored.
  [[nodiscard]] Index head(Index group) const { return heads_[group]; }
  /// The groups by id, without those that have no history.
  [[nodiscard]] const std::vector<Index>& groups() const { return groups_; }
  /// The one whose head is of middle length.
  [[nodiscard]] Index typical() const { return typical_; }

  /// Sets each target's season, from the heads alone, and marks the features that are fixed within
  /// every series.
  void complete(Schema& schema, std::optional<Index> season) const;

  /// For shared nets: the scale of each input's first values across the series.
  [[nodiscard]] std::vector<Scale> fixed_scales() const;

 private:
  [[nodiscard]] Index find_season(Index target) const;

  const Panel& panel_;
  ThreadPool& pool_;
  std::vector<Index> history_;
  std::vector<Index> heads_;
  std::vector<Index> groups_;
  Index typical_ = 0;
  std::vector<std::vector<double>> first_values_;  ///< By input, then by group.
  std::vector<bool> varies_;                       ///< By input, within some series.
};

}  // namespace shoal
