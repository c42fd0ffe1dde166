#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "base/meter.h"
#include "base/system.h"
#include "base/thread_pool.h"
#include "nn/outcome.h"
#include "train/checkpoint_hook.h"

namespace shoal {

/// When a net stops before its last epoch.
struct StopRule {
  Index patience = 0;  ///< Epochs without a better validation loss; 0 for no limit.
  std::optional<double> target_loss{};
  /// Whether only the running mean of the weights is validated, until the last epoch. Its loss is
  /// smooth, so the best epoch owes less to luck.
  bool by_average = false;
};

/// What can end all of a job's nets at once.
struct JobControl {
  Meter& meter;
  double max_seconds = std::numeric_limits<double>::infinity();
  Stopwatch clock{};
  std::atomic<Index> work{0};  ///< Multiply-adds of the steps taken so far.
  /// A net holds back so many of those, since all threads share that counter.
  Index work_held_back = kPollWork / 16;
  std::atomic<bool> is_out_of_time{false};  ///< By the clock of another process.

  [[nodiscard]] std::optional<Status> halt() const {
    if (meter.stop) return Status::interrupted;
    if (is_out_of_time || (std::isfinite(max_seconds) && clock.seconds() >= max_seconds))
      return Status::out_of_time;
    return std::nullopt;
  }
};

/// One net to train.
struct FitTask {
  const Architecture& arch;
  OptimizerConfig optim;
  StopRule stop;
  const RowSource& training;
  const RowSource* validation = nullptr;
  const RowSource* watched = nullptr;  ///< With no validation: rows for the curve alone.
  std::uint64_t seed = 0;
  std::span<const float> start;
  const InitialWeights* initial = nullptr;  ///< If not null, it stands for an empty `start`.
  bool start_is_trained = false;            ///< Then it is kept if training fails,
  bool start_may_compete = true;  ///< or, with this, if training does not beat it on validation.
  bool never_worsens = false;     ///< With no validation, it is kept if its training loss is lower.
  Index meter_share = 0;          ///< What to have added to Meter::done by the end.
  const std::vector<bool>* live_inputs = nullptr;  ///< Where it is known that some are always 0.
  CheckpointHook* hook = nullptr;
  bool saves_within_epochs = true;  ///< Whether the device's TrainState is all that it needs there.

  [[nodiscard]] std::vector<float> start_weights() const {
    return initial != nullptr ? initial->values() : std::vector(start.begin(), start.end());
  }
  [[nodiscard]] std::string_view state() const { return hook != nullptr ? hook->state() : ""; }
};

struct Fit {
  Outcome outcome;
  std::vector<float> weights;  ///< Empty unless the outcome has weights.

  void serialize(Archive& archive) { archive(outcome, weights); }
};

/// Trains one net. However that ends, the weights are those of its best validation loss. With no
/// validation rows they are the last ones, or after divergence those of its best epoch. A
/// population's weights are its best candidate so far. Going on from a CheckpointHook's state gives
/// the bits of a run that never stopped.
Fit fit(Device& device, ThreadPool& pool, const FitTask& task, JobControl& control);

}  // namespace shoal
