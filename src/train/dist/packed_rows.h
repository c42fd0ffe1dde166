#pragma once

#include <optional>
#include <vector>

#include "base/archive.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// A copy of any source's rows that owns all of them, and so can travel. It gives the same bits.
class PackedRows final : public RowSource {
 public:
  /// To be read.
  PackedRows() = default;
  /// The first `count` rows.
  PackedRows(const RowSource& source, const Architecture& arch, Index count);

  static double bytes_needed(const RowSource& source, const Architecture& arch);

  [[nodiscard]] Index size() const override { return size_; }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  [[nodiscard]] const Bins* bins() const override { return bins_ ? &*bins_ : nullptr; }
  void fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                   const Tile& truths) const override;
  void prefetch(std::span<const Index> rows) const override;
  [[nodiscard]] StepTable steps() const override {
    return {steps_.data(), step_inputs_, step_count_};
  }
  [[nodiscard]] History history(Index row) const override {
    return histories_.empty() ? History() : History{histories_[2 * row], histories_[2 * row + 1]};
  }
  [[nodiscard]] Transcript transcript(Index row) const override;

  void serialize(Archive& archive) {
    archive(size_, bins_, fields_, records_, step_inputs_, step_count_, steps_, histories_, labels_,
            label_ends_, transcript_weights_);
  }

 private:
  Index size_ = 0;
  std::optional<Bins> bins_;  ///< If the records are in compact form.
  Index fields_ = 0;
  std::vector<float> records_;
  Index step_inputs_ = 0;
  Index step_count_ = 0;
  std::vector<float> steps_;
  std::vector<Index> histories_;  ///< Each row's first and last step.
  std::vector<Label> labels_;
  std::vector<Index> label_ends_;
  std::vector<float> transcript_weights_;
};

}  // namespace shoal
