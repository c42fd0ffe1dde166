#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

/// What Encoder::encode() or encode_steps() gives, bit for bit. Many rows of a mapped file are not
/// held, though, but encoded anew for each tile, so that a file larger than memory can be trained
/// on.
class EncodedRows final : public RowSource {
 public:
  static constexpr double kMostHeldBytes = 64e6;

  /// `encoder` and what `rows` views must outlive it.
  EncodedRows(const Encoder& encoder, std::span<const Index> rows, const Scaling& scaling,
              ThreadPool& pool, double most_held_bytes = kMostHeldBytes);

  /// The most that the training and validation rows hold, if there are `rows` of them together,
  /// or so many steps in their recordings.
  [[nodiscard]] static double bytes_needed(const Encoder& encoder, Index rows);

  [[nodiscard]] Index size() const override { return std::ssize(rows_); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  void prefetch(std::span<const Index> rows) const override;
  [[nodiscard]] StepTable steps() const override {
    return stepped_ ? stepped_->steps() : StepTable();
  }
  [[nodiscard]] History history(Index row) const override {
    return stepped_ ? stepped_->history(row) : History();
  }
  [[nodiscard]] Transcript transcript(Index row) const override {
    return stepped_ ? stepped_->transcript(row) : Transcript();
  }

  /// Which inputs are other than zero on some row, or at some step.
  [[nodiscard]] std::vector<bool> live_inputs() const;

 private:
  [[nodiscard]] TableRows encode(std::span<const Index> table_rows) const;

  const Encoder& encoder_;
  std::span<const Index> rows_;
  std::optional<TableRows> held_;
  std::optional<SteppedRows> stepped_;
  // Otherwise:
  const MappedNumbers* mapped_ = nullptr;
  Scaling scaling_;
  double mean_weight_ = 1;
};

}  // namespace shoal
