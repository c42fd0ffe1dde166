#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/index.h"
#include "nn/architecture.h"
#include "nn/ops/ctc.h"
#include "nn/ops/recurrence.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// Device memory. The deleter frees it, or does nothing where the memory is borrowed.
using Buffer = std::shared_ptr<float>;

/// How much an operation covers.
struct Extent {
  Index nets = 1;
  Index units = 0;
  Index rows = 0;

  [[nodiscard]] Extent with_units(Index count) const { return {nets, count, rows}; }
};

/// A view of nets x units x rows floats in which neighbouring rows are adjacent. Vectors run along
/// the rows, so a layer of any width fills them.
///
/// `data` and `stride` are multiples of kVectorPad floats. Operations may read and write the
/// padding after the last row. It holds zero inputs and zero row weights, so it adds to no sum.
struct Tile {
  float* data = nullptr;
  Index stride = 0;      ///< From one unit to the next.
  Index net_stride = 0;  ///< 0 where all nets share the tile.

  [[nodiscard]] Tile from_unit(Index unit) const {
    return {data + unit * stride, stride, net_stride};
  }
  [[nodiscard]] Tile of_net(Index net) const { return {data + net * net_stride, stride, 0}; }
};

/// A stride for a tile of so many rows. At multiples of 128, a walk down the units would crowd into
/// a few cache sets.
constexpr Index tile_stride(Index rows) {
  const Index padded = round_up(rows, kVectorPad);
  return padded % 128 == 0 ? padded + kVectorPad : padded;
}

/// The loss's gradient by some units: a tile, times a factor for each unit if there are factors.
///
/// Below a single output, every unit's is that output's times one weight. A tile of stride 0 with
/// those weights as factors says so without writing it out.
struct Delta {
  Tile tile;
  const float* factors = nullptr;
  Index net_stride = 0;  ///< Of the factors.
};

/// A view of one matrix per net, at any strides, so that its transpose is a view too.
struct Matrix {
  const float* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  Index net_stride = 0;
  const float* bias = nullptr;  ///< One per row and at the same net_stride, or none.
  bool add = false;             ///< With no bias: its product is added to what is there.
};

/// Where the gradient of a row-major matrix and its biases goes.
struct MatrixGradient {
  float* data = nullptr;
  float* bias = nullptr;  ///< Null if there are none.
  Index net_stride = 0;
  bool add = false;  ///< To what is there, instead of replacing it.
};

/// Fields of row-major records.
struct Records {
  static constexpr Index kSlack = 3;  ///< Floats past the last record that must be readable.

  const float* data = nullptr;
  Index stride = 0;
  Index fields = 0;
};

/// What a head's outputs are held against. The candidates of Loss::mixture are the units just
/// before the targets.
struct Truth {
  Tile targets;     ///< One unit: a value or a class number. NaN leaves the row out.
  Tile weights;     ///< One unit.
  float scale = 1;  ///< Multiplies the gradient.
};

/// Which units one net drops.
struct DropoutMask {
  std::uint32_t key = 0;
  std::uint32_t first_row = 0;  ///< The tile's place among the rows.
};

/// For each step of an output, the step of an input that it takes, or -1 for zeros. They are in
/// the host's memory.
struct Picks {
  const Index* steps = nullptr;
  Index net_stride = 0;
};

/// The operations that a device provides. Layers are written once against them. Pointers are to the
/// device's memory, but for those in Records.
///
/// A row's results never depend on its place in the tile or on the other rows.
class Ops {
 public:
  virtual ~Ops() = default;

  /// Zeroed, and aligned for tiles.
  [[nodiscard]] virtual Buffer allocate(Index floats) const = 0;

  /// out[field][i] = records[rows[i]][field], with zeros in the padding.
  virtual void gather(const Records& records, std::span<const Index> rows,
                      const Tile& out) const = 0;

  /// Zeroes `units` units, then sets out[unit][i] = 1 for each field of records[rows[i]] that
  /// holds a unit's number. A negative field sets nothing.
  virtual void one_hot(const Records& records, std::span<const Index> rows, Index units,
                       const Tile& out) const = 0;

  /// out = matrix x in + bias, where `extent` describes `out` and `in` has `inputs` units.
  virtual void product(const Extent& extent, Index inputs, const Matrix& matrix, const Tile& in,
                       const Tile& out) const = 0;

  /// The gradient of that matrix: delta x transpose(in), and the sums of delta for its biases.
  virtual void product_gradient(const Extent& extent, Index inputs, const Tile& delta,
                                const Tile& in, const MatrixGradient& gradient) const = 0;

  /// The same before its sum over the rows: a unit of `out` for each weight, then for each bias.
  virtual void row_gradients(const Extent& extent, Index inputs, bool with_bias, const Tile& delta,
                             const Tile& in, const Tile& out) const = 0;

  /// out = filters x each window of `in` + bias, with zeros for the padding. `extent` describes the
  /// scan's output, here and in the next four. `filters` are row-major, as in LayerConfig.
  virtual void convolve(const Extent& extent, const Scan& scan, const Matrix& filters,
                        const Tile& in, const Tile& out) const = 0;

  /// The gradient of those filters and their biases.
  virtual void convolve_gradient(const Extent& extent, const Scan& scan, const Tile& delta,
                                 const Tile& in, const MatrixGradient& gradient) const = 0;

  /// out = the gradient by that convolution's input.
  virtual void convolve_back(const Extent& extent, const Scan& scan, const Matrix& filters,
                             const Tile& delta, const Tile& out) const = 0;

  /// out = the largest value in each window, NaN if it has one, and `choices` = the number of the
  /// first tap that holds it. With empty `choices`, the mean, in which padding counts as zeros.
  /// `choices` has the stride of `out`.
  virtual void pool(const Extent& extent, const Scan& scan, const Tile& in, const Tile& choices,
                    const Tile& out) const = 0;

  /// out = the gradient by that pooling's input. `choices` has the stride of `delta`.
  virtual void pool_back(const Extent& extent, const Scan& scan, const Tile& delta,
                         const Tile& choices, const Tile& out) const = 0;

  /// out = gain (in - mean) / deviation + bias, where `gains` has one column and the moments are
  /// those of a row's units. The two units of `moments` take the mean and 1 / deviation.
  virtual void normalize(const Extent& extent, const Matrix& gains, const Tile& in,
                         const Tile& moments, const Tile& out) const = 0;

  /// The gradient of those gains and biases, and in `out`, unless it is empty, that by the input.
  virtual void normalize_gradient(const Extent& extent, const Matrix& gains, const Tile& delta,
                                  const Tile& in, const Tile& moments,
                                  const MatrixGradient& gradient, const Tile& out) const = 0;

  virtual void clear(float* data, Index floats) const = 0;

  /// Turns a tile whose rows are sequences of `layout` into steps: place t of row r becomes step
  /// r x width + t. `extent` describes the tile, here and in the next.
  virtual void to_steps(const Extent& extent, const Volume& layout, const Tile& in,
                        const StepTile& out) const = 0;

  /// The way back, with zeros in the padding.
  virtual void from_steps(const Extent& extent, const Volume& layout, const StepTile& in,
                          const Tile& out) const = 0;

  /// Copies or adds picked steps. The extent's rows are the steps of `out`.
  virtual void copy_steps(const Extent& extent, const Picks& picks, const StepTile& in, bool add,
                          const StepTile& out) const = 0;

  /// One direction of a recurrent layer. These Ops must outlive it.
  [[nodiscard]] virtual std::unique_ptr<Recurrence> recurrence(const CellConfig& cell,
                                                               bool reverse) const = 0;

  /// On the CPU, the threads of `pool` share a batch's items, unless it is null. These Ops and the
  /// pool must outlive it.
  [[nodiscard]] virtual std::unique_ptr<CtcLattice> lattice(ThreadPool* pool) const = 0;

  /// out = f(in); they may be one tile unless its derivative needs the input.
  virtual void activate(const Extent& extent, const Transfer& f, const Tile& in,
                        const Tile& out) const = 0;

  /// out = delta f', where `out` held f(in). Reads `in` only if its derivative needs it.
  virtual void activate_gradient(const Extent& extent, const Transfer& f, const Tile& in,
                                 const Tile& out, const Delta& delta) const = 0;

  /// out = in / (1 - share), or 0 with probability `share`. The choice is a function of the net's
  /// mask, the unit and the row, so the same call on a delta drops the same units.
  virtual void dropout(const Extent& extent, float share, std::span<const DropoutMask> masks,
                       const Tile& in, const Tile& out) const = 0;

  /// Adds each net's weighted loss to `sums`, and writes its scaled gradient, if it has one, to
  /// `delta`. A head with sums of its own adds to those, as sums x nets. They are in the
  /// device's memory, and a GPU keeps a float at the start of each. The extent may have the units
  /// of several such heads, if Architecture::equal_heads() allows; their targets are then
  /// neighbours.
  virtual void loss(const Extent& extent, const Head& head, const Tile& outputs, const Truth& truth,
                    const Tile& delta, std::span<double> sums) const = 0;

  /// out = the answers of Loss::mixture, times each row's weight and plus its target. Rows to be
  /// answered have their unit and centre in those places. `extent` describes the outputs.
  virtual void mixture_answers(const Extent& extent, const Tile& outputs, const Truth& truth,
                               const Tile& out) const = 0;

  /// delta = the root of the row weights in unit `unit`, and 0 in the others and where the target
  /// is unknown. Carried backward, it gives the gradients whose squares a curvature sums.
  virtual void root_weights(const Extent& extent, Index unit, const Truth& truth,
                            const Tile& delta) const = 0;
};

}  // namespace shoal
