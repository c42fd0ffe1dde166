#pragma once

#include <span>

#include "nn/layers/stack.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// An architecture's layers with the memory for one tile of rows, which any net of that
/// architecture can borrow. Its tiles are allocated once; a recurrent layer's steps grow on demand.
/// One thread uses it at a time.
class Network {
 public:
  /// Whether nets see the same rows, or a source fills a tile for each.
  enum class Rows { shared, own };

  /// With room for `nets` nets side by side on `rows` rows.
  Network(const Ops& ops, const Architecture& arch, Index nets, Index rows,
          Rows whose = Rows::shared, StackOptions options = {});

  /// Takes in the rows for the calls that follow. `next_rows` are then fetched a few at a time
  /// between layers, so that the arithmetic hides the wait for memory. With `binned_ops`, one
  /// net's inputs may stay in compact form.
  void load(const RowSource& source, std::span<const Index> rows,
            std::span<const Index> next_rows = {}, const BinnedOps* binned_ops = nullptr);
  /// Whether they then do.
  static bool stays_compact(const Architecture& arch, const RowSource& source);

  /// Runs the nets, adds to `sums`, which are Architecture::loss_sums() x nets, and returns their
  /// Architecture::answers(). If the pass has a gradient, that is set from the losses times
  /// `scale`, and the outputs are lost.
  const Tile& run(const Pass& pass, float scale, std::span<double> sums);

  /// Sets the pass's gradient to that of one output, times the root of each row's weight.
  void differentiate(const Pass& pass, Index output);

  [[nodiscard]] const Architecture& arch() const { return arch_; }

  // For a caller that fills the tiles itself:
  [[nodiscard]] const Tile& batch() const { return batch_; }
  [[nodiscard]] const Tile& output_delta() const { return output_delta_.tile; }
  const Tile& forward(const Pass& given);
  void backward(const Pass& given);
  /// After backward() with StackOptions::to_inputs. It may take the place of the inputs.
  Tile input_delta(const Pass& pass) const;

 private:
  void fetch_some();
  [[nodiscard]] Pass with_bins(Pass pass) const;
  [[nodiscard]] Truth truth(Index target, float scale) const;

  const Ops& ops_;
  Architecture arch_;
  TileStore tiles_;
  Tile batch_;
  Tile answers_;  ///< Of a mixture.
  Delta output_delta_;
  const Delta* input_delta_ = nullptr;
  Stack stack_;
  const RowSource* source_ = nullptr;
  const BinnedOps* binned_ops_ = nullptr;  ///< If the inputs are in compact form.
  std::span<const Index> next_rows_;
  std::size_t portion_ = 0;
};

}  // namespace shoal
