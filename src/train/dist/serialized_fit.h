#pragma once

#include "train/dist/message.h"
#include "train/fit.h"

namespace shoal {

/// A FitTask that owns all but its rows, and so can travel.
struct SerializedFit {
  /// What a fit of it adds to its meter.
  static constexpr Index kWhole = Index{1} << 30;

  /// With no state.
  static SerializedFit of(const FitTask& task);

  /// It refers to this and to `rows`.
  [[nodiscard]] FitTask task(const NetRows& rows, CheckpointHook* hook) const;
  void serialize(Archive& archive);

  Architecture arch{};
  OptimizerConfig optim{};
  StopRule stop{};
  std::uint64_t seed = 0;
  std::vector<float> start{};
  bool start_is_trained = false;
  bool start_may_compete = true;
  bool never_worsens = false;
  std::vector<bool> live_inputs{};
  std::string state{};
  bool is_island = false;
  bool may_be_split = false;    ///< For a warm-up: whether it may get parts of batches.
  std::array<Index, 3> held{};  ///< The ids of its rows at the node, unless they are lent; or 0.
};

}  // namespace shoal
