#pragma once

#include "model/training/panel_summary.h"

namespace shoal {

/// Which nets on a window a job trains. Beside the mixing nets, those are worth their time if the
/// user has asked for them, if they see columns that the mixing nets do not, or on long series.
class WindowChoice {
 public:
  /// `model` has its Mixing. The arguments must outlive this.
  WindowChoice(const TrainedModel& model, const TrainOptions& options, const PanelSummary& summary)
      : model_(model), options_(options), summary_(summary) {}

  [[nodiscard]] bool has_own_nets(Index group) const;
  [[nodiscard]] bool has_shared_nets() const;

 private:
  [[nodiscard]] bool has_feature(Timing timing) const;
  [[nodiscard]] bool repays(Index group) const;

  const TrainedModel& model_;
  const TrainOptions& options_;
  const PanelSummary& summary_;
};

}  // namespace shoal
