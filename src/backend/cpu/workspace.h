#pragma once

#include <algorithm>
#include <optional>

#include "backend/cpu/cpu_ops.h"
#include "backend/cpu/row_order.h"
#include "nn/layers/curvature.h"
#include "nn/layers/network.h"

namespace shoal {

/// One thread's memory for a tile.
class Workspace {
 public:
  Workspace(const CpuOps& ops, const Architecture& arch, Index rows)
      : ops_(ops), rows_(rows), network_(ops, arch, 1, rows) {}

  [[nodiscard]] bool serves(const Architecture& arch, Index rows) const {
    return rows_ == rows && network_.arch() == arch;
  }

  Network& network() { return network_; }
  Curvature& curvature() {
    return curvature_ ? *curvature_ : curvature_.emplace(ops_, network_, rows_);
  }

  /// Calls visit(pass, its rows, the next rows) for each tile of positions begin .. end-1.
  template <class Visit>
  void for_each_tile(Pass pass, RowOrder& order, Index begin, Index end, const Visit& visit) const {
    for (Index at = begin; at < end; at += pass.rows) {
      pass.rows = std::min(rows_, end - at);
      pass.first_row = at;
      pass.add_gradient = at > begin;
      const auto rows = order.read(at, pass.rows + rows_);
      visit(pass, rows.first(pass.rows), rows.subspan(pass.rows));
    }
  }

  /// Returns one net's weighted loss on those positions, and sets the pass's gradient to that of
  /// the loss times `scale`.
  double backprop(const Pass& pass, const RowSource& source, RowOrder& order, Index begin,
                  Index end, float scale) {
    double loss = 0;
    for_each_tile(pass, order, begin, end, [&](const Pass& tile, auto rows, auto next_rows) {
      network_.load(source, rows, next_rows, &ops_);
      network_.run(tile, scale, {&loss, 1});
    });
    return loss;
  }

  /// The number of the one that had it last, or 0. Its next step need not ask serves() again.
  Index session = 0;

 private:
  const CpuOps& ops_;
  Index rows_;
  Network network_;
  std::optional<Curvature> curvature_;
};

}  // namespace shoal
