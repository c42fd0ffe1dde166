#pragma once

#include <vector>

#include "nn/ops/ops.h"

namespace shoal {

/// Inputs in compact form: some that are dense, and then one position for each column, which
/// stands for all of that column's inputs.
///
/// A one-hot column's position is the number of the input that is 1, or -1 for none. Ramp j of any
/// other column is position - j, limited to 0 .. 1. The first ramp goes on below 0, and the last
/// above 1. That is the piecewise linear encoding of Gorishniy, Rubachev and Babenko (2022).
struct Bins {
  Index dense = 0;
  std::vector<Index> columns{};  ///< How many inputs each has, at least 1.
  Index one_hot_columns = 0;     ///< They come first.
  /// If not empty, each input then becomes (input - center) x gain.
  std::vector<float> centers{};
  std::vector<float> gains{};

  [[nodiscard]] Index fields() const { return dense + std::ssize(columns); }
  [[nodiscard]] Index inputs() const;
  /// Architecture::binned_work.
  [[nodiscard]] Index work() const { return fields() + std::ssize(columns) - one_hot_columns; }

  /// Turns the fields of a tile in the host's memory into its inputs.
  void expand(Index rows, const Tile& tile) const;

  void serialize(auto& archive) { archive(dense, columns, one_hot_columns, centers, gains); }
};

/// Ops::product() and product_gradient() for one net on inputs in compact form. A row then costs
/// two multiply-adds for each column and unit, however many inputs the column has.
class BinnedOps {
 public:
  /// Few units would leave most of each vector idle.
  static constexpr bool repay(Index units, Index inputs, Index work) {
    constexpr Index kUsualLanes = 8;
    return units >= kUsualLanes || inputs > kUsualLanes * work;
  }

  /// `matrix` is row-major, and its biases follow it. If it `is_transposed`, it and its gradient
  /// are column-major and aligned instead, and the units are a multiple of kVectorPad.
  virtual void binned_product(const Extent& extent, const Bins& bins, const Matrix& matrix,
                              bool is_transposed, const Tile& in, const Tile& out) const = 0;
  virtual void binned_gradient(const Extent& extent, const Bins& bins, const Tile& delta,
                               const Tile& in, const MatrixGradient& gradient,
                               bool is_transposed) const = 0;

 protected:
  ~BinnedOps() = default;
};

}  // namespace shoal
