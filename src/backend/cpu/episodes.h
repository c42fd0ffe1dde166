#pragma once

#include <span>
#include <vector>

#include "backend/cpu/cell_kernels.h"
#include "backend/cpu/cpu_ops.h"
#include "base/aligned.h"
#include "base/thread_pool.h"

namespace shoal {

/// Takes many nets through many series each, one step at a time, and keeps what each net remembers
/// of each series. Vectors run along a net's episodes, so its weights are read as they lie.
///
/// An episode's outputs depend on neither the other episodes nor the threads.
class Episodes {
 public:
  /// Each of the nets has `count` episodes, at their start. `arch` has Reach::series and no skip.
  /// It and the pool must outlive this. Throws if the states would not fit in memory.
  Episodes(const Architecture& arch, Index nets, Index count, ThreadPool& pool);

  [[nodiscard]] Index count() const { return count_; }

  /// nets x episodes x inputs gives nets x episodes x outputs. It allocates nothing.
  void step(std::span<const float> weights, std::span<const float> inputs,
            std::span<float> outputs);
  /// Takes one episode back to its start. They are numbered as nets x episodes.
  void reset(Index episode);

  /// As nets x episodes x Architecture::carried().
  [[nodiscard]] std::vector<float> states() const;
  void set_states(std::span<const float> states);

 private:
  /// One thread's tiles.
  struct Workspace {
    Floats in, out;
    Floats spare;  ///< A cell's sums, a convolution's taps, or a norm's moments.
  };
  /// A layer's part in a step of one tile of one net.
  struct LayerStep {
    const LayerConfig& layer;
    const float* weights;  ///< The layer's own.
    Index rows;
    Tile in, out, spare, state;
  };

  /// In `states_`, of an episode's first unit. The others follow `stride_` apart.
  [[nodiscard]] Index place_of(Index episode) const;
  void step_tile(Index tile, const float* weights, const float* inputs, float* outputs);
  void step_cells(const LayerStep& step, const CellKernels& kernels) const;
  /// Returns what the filters see, and moves the latest inputs on.
  [[nodiscard]] Tile step_taps(const LayerStep& step) const;

  const CpuOps& ops_ = CpuOps::best();
  const Architecture& arch_;
  ThreadPool& pool_;
  Index nets_;
  Index count_;
  Index stride_;  ///< The episodes in a tile, with their padding.
  Index tiles_;   ///< Of each net.
  Index carried_;
  std::vector<CellKernels> kernels_;  ///< For each layer.
  Floats states_;                     ///< nets x tiles x carried x stride.
  Floats zeros_;
  std::vector<Workspace> workspaces_;
};

}  // namespace shoal
