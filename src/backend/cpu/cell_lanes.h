#pragma once

#include <array>
#include <span>

#include "backend/cpu/cell_kernels.h"
#include "backend/cpu/cell_weights.h"

namespace shoal {

/// One thread's memory for taking a few legs through a cell, side by side.
///
/// It works in blocks of steps that stay in cache. Products project a block's inputs, the steps
/// follow in turn, and on the way back one product adds the block to the weights' gradient.
class CellLanes {
 public:
  static constexpr Index kMost = 8;
  static constexpr Index kMarkSteps = 12;

  struct Lane {
    Index from = 0;
    Index count = 0;
    const float* start = nullptr;
    float* end = nullptr;    ///< A correction's is added.
    float* gains = nullptr;  ///< Null for a whole sequence. A correction only reads them.
    float* marks = nullptr;  ///< Forward: the state after every kMarkSteps steps.
    float scale = 1;
    Index edge = 0;  ///< Backward: the step that has none before it.
    /// What stands in for the outputs before the edge, or null for zeros.
    const float* initial = nullptr;
    Index* steps = nullptr;  ///< Gets how many it took.
  };

  struct Task {
    Index direction = 1;  ///< From a step to the next that it takes.
    /// Forward, the legs have run before, and stop where they rejoin their marks. Backward, they
    /// carry only their start, and stop where that has died away.
    bool corrects = false;
    StepTile in{};
    StepTile out{};
    StepTile notes{};
    StepTile delta{};
    StepTile in_delta{};
  };

  CellLanes(const Ops& ops, const CellKernels& kernels, const CellWeights& weights);

  void forward(const Task& task, std::span<const Lane> lanes);
  /// Adds to `sums` as CellWeights::unpack_gradient() takes them. If that is null, it finds only
  /// the ends.
  void backward(const Task& task, std::span<const Lane> lanes, float* sums);

 private:
  static constexpr Index kBlockRows = kMost * kMarkSteps;

  template <class Block>
  void for_each_block(const Task& task, std::span<const Lane> lanes, bool is_backward,
                      const Block& block);
  [[nodiscard]] bool has_settled(Index lane, bool is_backward);
  void retire(const Task& task, Index lane, bool is_backward);
  [[nodiscard]] Index step_of(const Task& task, Index lane, Index ahead) const {
    return lanes_[lane].from + task.direction * (done_ + ahead);
  }
  [[nodiscard]] float* state(Index lane) { return &states_[lane * state_floats_]; }
  [[nodiscard]] float* record(Index ahead, Index lane) {
    return &records_[(ahead * active_ + lane) * record_stride_];
  }
  [[nodiscard]] CellStep step_for(const Task& task, Index ahead, const StepTile& outputs);
  void read_inputs(const Task& task, Index steps);
  void read_before(const Task& task, Index steps);
  void prefetch(const Task& task, Index ahead, const StepTile& tile, Index floats) const;
  void add_gradients(const Task& task, Index steps);

  const Ops& ops_;
  CellKernels kernels_;
  const CellWeights& weights_;
  Index state_floats_;
  Index record_stride_;
  std::array<Lane, kMost> lanes_;
  std::array<float*, kMost> notes_{};
  std::array<float*, kMost> outputs_{};
  Index active_ = 0;
  Index done_ = 0;
  bool finds_gains_ = false;
  Floats records_;
  Floats in_sums_;
  Floats loop_sums_;
  Floats states_;
  Floats gains_;
  Floats in_deltas_;
  Floats fresh_sums_;
};

}  // namespace shoal
