#pragma once

#include <span>
#include <vector>

#include "data/table/table_encoding.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// Some rows of a table as the records of a TableEncoding. Many rows of a mapped file are not held,
/// but encoded anew for each tile. All the arguments must outlive it.
class BinnedRecords {
 public:
  static constexpr double kMostHeldBytes = 5e8;

  BinnedRecords(const Encoder& encoder, std::span<const Index> rows, const Scaling& scaling,
                const TableEncoding& encoding, ThreadPool& pool,
                double most_held_bytes = kMostHeldBytes);

  /// About what training holds for so many rows: these, and each fold's lists and targets.
  [[nodiscard]] static double bytes_needed(const Encoder& encoder, Index rows);

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] Index fields() const { return fields_; }
  [[nodiscard]] const TableEncoding& encoding() const { return encoding_; }
  /// Empty if they are not held.
  [[nodiscard]] std::span<const float> held() const { return held_; }
  /// Fills `tile` with the first `fields` fields of the records at those places.
  void fill(const Ops& ops, std::span<const Index> places, Index fields, const Tile& tile) const;
  void prefetch(Index place) const;

 private:
  const Encoder& encoder_;
  std::span<const Index> rows_;
  const Scaling& scaling_;
  const TableEncoding& encoding_;
  Index fields_;
  std::vector<float> held_;
};

/// What one net reads of such records. It owns only its Bins.
class BinnedRows final : public RowSource {
 public:
  struct Parts {
    std::span<const Index> places;  ///< Of its rows among the records.
    Index targets = 0;
    /// For each record, if not null: its targets and its weight, and other target means.
    const float* truths = nullptr;
    const float* means = nullptr;
  };

  BinnedRows(const BinnedRecords& records, Bins bins, Parts parts)
      : records_(records), bins_(std::move(bins)), parts_(parts) {}

  [[nodiscard]] Index size() const override { return std::ssize(parts_.places); }
  [[nodiscard]] const Bins* bins() const override { return &bins_; }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    fill_expanded(ops, rows, tile);
  }
  void fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                   const Tile& truths) const override;
  [[nodiscard]] std::optional<RowRecipe> recipe() const override;
  void prefetch(std::span<const Index> rows) const override;

 private:
  const BinnedRecords& records_;
  Bins bins_;
  Parts parts_;
};

}  // namespace shoal
