#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "nn/ops/row_source.h"

namespace shoal {

/// The inputs of some steps, as row-major records of floats.
class StepArray {
 public:
  /// All zero.
  StepArray(Index steps, Index inputs)
      : steps_(steps), inputs_(inputs), values_(steps * inputs + kVectorPad) {}

  [[nodiscard]] float* record(Index step) { return values_.data() + step * inputs_; }
  [[nodiscard]] StepTable table() const { return {values_.data(), inputs_, steps_}; }

 private:
  Index steps_;
  Index inputs_;
  std::vector<float> values_;
};

/// The rows for a net that reads steps. Training and validation rows can share the steps.
class SteppedRows final : public RowSource {
 public:
  /// `rows` gives any side inputs, the targets and the weight of each history. For a net that
  /// labels steps, `transcripts` has one for each.
  SteppedRows(std::shared_ptr<const StepArray> steps, std::vector<History> histories,
              std::shared_ptr<const RowSource> rows, std::vector<Transcript> transcripts = {})
      : steps_(std::move(steps)),
        histories_(std::move(histories)),
        rows_(std::move(rows)),
        transcripts_(std::move(transcripts)) {}

  [[nodiscard]] Index size() const override { return std::ssize(histories_); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    rows_->fill(ops, rows, tile);
  }
  [[nodiscard]] StepTable steps() const override { return steps_->table(); }
  [[nodiscard]] History history(Index row) const override { return histories_[row]; }
  [[nodiscard]] Transcript transcript(Index row) const override {
    return transcripts_.empty() ? Transcript() : transcripts_[row];
  }

 private:
  std::shared_ptr<const StepArray> steps_;
  std::vector<History> histories_;
  std::shared_ptr<const RowSource> rows_;
  std::vector<Transcript> transcripts_;
};

}  // namespace shoal
