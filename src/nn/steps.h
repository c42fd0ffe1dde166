#pragma once

#include <cstdint>

#include "nn/chunk_stats.h"
#include "nn/train_state.h"

namespace shoal {

/// Positions begin .. begin+rows-1 in one epoch's order of the rows.
struct Batch {
  Index epoch;
  Index begin;
  Index rows;
};

/// The batch, dropout mask and learning rate of each training step, the same on any device.
class Steps {
 public:
  Steps(const Architecture& arch, const OptimizerConfig& optim, Index rows)
      : optim_(optim),
        drops_(optim.dropout > 0 || arch.has(LayerKind::dropout)),
        in_order_(arch.reach == Reach::series),
        buckets_(arch.labels_steps()),
        rows_(rows),
        batch_(optim.batch_rows(rows)),
        per_epoch_(optim.steps_per_epoch(rows)) {}

  [[nodiscard]] Index batch_rows() const { return batch_; }
  [[nodiscard]] bool shuffles() const { return batch_ < rows_ && !in_order_; }
  /// For an EpochOrder. Where a row has one answer its length may tell of that, and batches of like
  /// length would then be lopsided.
  [[nodiscard]] Index bucket() const { return buckets_ ? batch_ : 0; }
  /// Whether each batch goes on from the state in which the one before left a series.
  [[nodiscard]] bool carries() const { return batch_ < rows_ && in_order_; }
  [[nodiscard]] Index left_in_epoch(const TrainClock& now) const {
    return per_epoch_ - now.step % per_epoch_;
  }

  // Of the next step:
  [[nodiscard]] Batch batch(const TrainClock& now) const;
  [[nodiscard]] std::uint32_t dropout_key(const TrainClock& now) const;

  /// Notes the mean loss of the next step's batch. Returns false if it is not finite; that step
  /// must then not be taken.
  bool record(TrainClock& now, double loss) const;
  /// After a fallback, sequences run unchunked for a while: the later the step, the longer.
  static void record(TrainClock& now, const ChunkStats& stats) {
    if (stats.fallbacks > 0) now.serial_until = 2 * now.step + 32;
  }
  /// Passes the next step, and returns what its update needs of the schedule.
  UpdateStep pass(TrainClock& now) const;

 private:
  const OptimizerConfig& optim_;
  bool drops_;
  bool in_order_;
  bool buckets_;
  Index rows_;
  Index batch_;
  Index per_epoch_;
};

}  // namespace shoal
