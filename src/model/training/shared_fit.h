#pragma once

#include "model/trained_model.h"

namespace shoal {

/// All that a forecaster's series decide together, and not each by itself. A job on a sample of the
/// series records it. Jobs on any of the series can then follow it, and their groups make one
/// model.
struct SharedFit {
  struct Members {
    std::vector<Ensemble> shared{};
    std::optional<Mixing> mixing{};

    static Members of(const TrainedModel& model) { return {model.shared, model.mixing}; }
    void give_to(TrainedModel& model) const {
      model.shared = shared;
      model.mixing = mixing;
    }
  };

  std::optional<Tick> head_end{};  ///< If all series hold out the steps after one time.
  Index scored_steps = 0;
  bool has_shared_nets = false;
  bool refits = false;  ///< Whether some shared member went on to train on the held-out steps.
  std::vector<FleetEvidence> evidence{};  ///< For each of the Mixing's fleets.
  Members scored{};  ///< They have seen no held-out step, so every series is scored with these.
  Members refitted{};

  /// All but the members, which are stored as parts of a model.
  void serialize(auto& archive) {
    archive(head_end, scored_steps, has_shared_nets, refits, evidence);
  }
};

}  // namespace shoal
