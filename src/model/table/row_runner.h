#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/table/table_rows.h"
#include "model/table/dense_row.h"
#include "model/table/table_member.h"
#include "nn/layers/step_network.h"

namespace shoal {

/// Runs some nets of one architecture on one row after another, on the caller's thread. After the
/// first row it allocates nothing.
class RowRunner final : public RowStepper {
 public:
  /// `arch` and `weights`, which lie end to end, must outlive it. A row has `inputs` floats, and a
  /// architecture that has room for several rows gets a window. No layer may look ahead.
  RowRunner(const Architecture& arch, std::span<const float> weights, Index inputs);
  RowRunner(const RowRunner&) = delete;
  RowRunner& operator=(const RowRunner&) = delete;

  std::span<float> inputs() override { return std::span(row_).first(inputs_); }
  std::span<const float> step(std::span<const double> values, bool is_first) override;
  std::vector<float> state() override { return {memory().begin(), memory().end()}; }
  void set_state(std::span<const float> state) override {
    std::ranges::copy(state, memory_.begin());
  }
  void reset() override { std::ranges::fill(memory_, 0.0F); }

 private:
  /// Each net's carry, or the window's earlier rows.
  std::span<float> memory() { return std::span(memory_).first(memory_.size() - kVectorPad); }
  void run_step();
  void run_window(bool is_first);
  void take(Index net, const Tile& outputs);

  const Architecture& arch_;
  std::span<const float> weights_;
  Index nets_;
  Index inputs_;
  std::vector<float> row_;
  std::vector<float> memory_;
  std::vector<float> outputs_;
  std::vector<float> window_;
  std::vector<DenseRow> dense_;
  std::optional<Network> network_;  ///< For other nets on a window.
  // Or, for an architecture that reads steps:
  std::vector<std::unique_ptr<StepNetwork>> stepped_;  ///< Each keeps its own packed weights.
  Route route_;
  TableRows truths_;
  std::vector<double> sums_;
  bool is_packed_ = false;
};

}  // namespace shoal
