#pragma once

#include <span>
#include <vector>

#include "backend/cpu/cpu_ops.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// A tile of consecutive rows for an Encog network's architecture. Once the serial pass has found
/// what the context units held, they are inputs like any other, and the rows no longer depend on
/// each other.
class EncogTiles {
 public:
  static constexpr Index kRows = 128;

  /// `inputs` is without context units. The architecture must outlive it.
  EncogTiles(const Architecture& arch, Index inputs);

  /// Takes in rows `first` and on, up to kRows of them, for the calls that follow.
  void load(const RowSource& source, Index first, Index count);
  [[nodiscard]] Tile inputs() const { return tile(layers_.front().values); }
  [[nodiscard]] Tile outputs() const { return tile(layers_.back().values); }

  /// Of the rows that have a target.
  [[nodiscard]] double weight() const;
  /// Adds the losses of outputs() to Architecture::loss_sums() sums.
  void add_losses(std::span<double> sums, float scale = 1);
  /// The same for the outputs of `weights`, where `contexts` has a record for each row. It also
  /// sets `gradient`, or adds to it.
  void backprop(const float* weights, Records contexts, std::span<double> sums, float scale,
                float* gradient, bool add);

 private:
  static constexpr Index kStride = tile_stride(kRows);

  struct Units {
    Index count = 0;  ///< Ordinary ones. In `values` the context units follow them.
    Buffer values;
    Buffer sums;
  };

  [[nodiscard]] static Tile tile(const Buffer& buffer) { return {buffer.get(), kStride}; }

  const CpuOps& ops_ = CpuOps::best();
  const Architecture& arch_;
  std::vector<Units> layers_;
  Buffer truth_;  ///< The targets, then the row weights.
  Buffer delta_;
  std::vector<Index> rows_;
};

}  // namespace shoal
