#pragma once

#include <array>
#include <span>

#include "backend/cpu/cell_kernels.h"
#include "backend/cpu/cell_weights.h"

namespace shoal {

/// One thread's memory for taking a few chunks through a cell, side by side.
///
/// It works in blocks of steps that stay in cache. Products project a block's inputs, the steps
/// follow in turn, and on the way back one product adds the block to the weights' gradient.
class CellBatch {
 public:
  static constexpr Index kMost = 8;
  static constexpr Index kMarkSteps = 12;

  struct Sequence {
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

  struct Args {
    Index direction = 1;  ///< From a step to the next that it takes.
    /// Forward, the chunks have run before, and stop where they rejoin their marks. Backward, they
    /// carry only their start, and stop where that has died away.
    bool corrects = false;
    StepTile in{};
    StepTile out{};
    StepTile saved{};
    StepTile delta{};
    StepTile in_delta{};
  };

  CellBatch(const Ops& ops, const CellKernels& kernels, const CellWeights& weights);

  void forward(const Args& args, std::span<const Sequence> seqs);
  /// Adds to `sums` as CellWeights::unpack_gradient() takes them. If that is null, it finds only
  /// the ends.
  void backward(const Args& args, std::span<const Sequence> seqs, float* sums);

 private:
  static constexpr Index kBlockRows = kMost * kMarkSteps;

  template <class Block>
  void for_each_block(const Args& args, std::span<const Sequence> seqs, bool is_backward,
                      const Block& block);
  [[nodiscard]] bool has_settled(Index seq, bool is_backward);
  void retire(const Args& args, Index seq, bool is_backward);
  [[nodiscard]] Index step_of(const Args& args, Index seq, Index ahead) const {
    return seqs_[seq].from + args.direction * (done_ + ahead);
  }
  [[nodiscard]] float* state(Index seq) { return &states_[seq * state_floats_]; }
  [[nodiscard]] float* record(Index ahead, Index seq) {
    return &records_[(ahead * active_ + seq) * record_stride_];
  }
  [[nodiscard]] CellStep step_for(const Args& args, Index ahead, const StepTile& outputs);
  void read_inputs(const Args& args, Index steps);
  void read_before(const Args& args, Index steps);
  void prefetch(const Args& args, Index ahead, const StepTile& tile, Index floats) const;
  void add_gradients(const Args& args, Index steps);

  const Ops& ops_;
  CellKernels kernels_;
  const CellWeights& weights_;
  Index state_floats_;
  Index record_stride_;
  std::array<Sequence, kMost> seqs_;
  std::array<float*, kMost> saved_{};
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
