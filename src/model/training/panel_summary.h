#pragma once

#include <optional>
#include <vector>

#include "data/series/panel.h"
#include "model/training/train_options.h"

namespace shoal {

/// What must be known of all series before any of them trains.
class PanelSummary {
 public:
  PanelSummary(const Panel& panel, const TrainOptions& options, Pooling pooling, ThreadPool& pool);

  [[nodiscard]] Index history(Index group) const { return history_[group]; }
  /// The steps that train before the rest are scored.
  [[nodiscard]] Index head(Index group) const { return heads_[group]; }
  /// Cells of the histories that have no target.
  [[nodiscard]] Index empty_targets() const { return empty_targets_; }
  /// The groups by id, without those that have no history.
  [[nodiscard]] const std::vector<Index>& all_groups() const { return all_groups_; }
  /// Those that are no totals. Only they settle what all share, so totals change no series'
  /// members.
  [[nodiscard]] const std::vector<Index>& groups() const { return groups_; }
  /// The one whose head is of middle length.
  [[nodiscard]] Index typical() const { return typical_; }

  /// Sets each target's season, from the heads alone, and marks the features that are fixed within
  /// every series. A known feature that would give the target away becomes a past one.
  void complete(Schema& schema, const TrainOptions& options,
                std::vector<std::string>& doubts) const;

  /// For shared nets: the scale of each input's means across the series.
  [[nodiscard]] std::vector<Scale> fixed_scales() const;

 private:
  /// The heads of a sample of the series.
  [[nodiscard]] std::vector<std::vector<double>> sample_heads(Index first_target,
                                                              Index targets) const;

  const Panel& panel_;
  ThreadPool& pool_;
  std::vector<Index> history_;
  std::vector<Index> heads_;
  std::vector<Index> all_groups_;
  std::vector<Index> groups_;
  Index typical_ = 0;
  std::vector<std::vector<double>> means_;  ///< By input, then by group.
  std::vector<Index> changes_;              ///< By input, from one row of a series to the next.
  std::vector<Index> own_changes_;  ///< Those to a value that the other series do not share.
  Index steps_ = 0;
  Index empty_targets_ = 0;
  Index zeros_ = 0;  ///< Steps that --gaps zero added.
};

}  // namespace shoal
