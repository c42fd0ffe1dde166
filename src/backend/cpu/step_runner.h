#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/part_sums.h"
#include "nn/layers/step_network.h"

namespace shoal {

/// Runs the nets that read steps on the threads of a pool. Short sequences go to the threads a few
/// at a time, and a long one is shared by all of them. Safe to call from many threads.
class StepRunner {
 public:
  /// One net's rows for a gradient.
  struct Minibatch {
    const RowSource& source;
    std::span<const Index> rows;
    Route::Terms terms{};
    float* carry = nullptr;  ///< If the terms carry.
  };

  StepRunner(const Ops& ops, ThreadPool& pool);
  ~StepRunner();

  /// Device::evaluate(), but it returns the sums: nets x Architecture::loss_sums().
  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange range, std::span<float> outputs);

  /// Sets the pass's gradient to that of the mean loss, adds to `stats`, and returns the sum of
  /// the losses. `sums` is memory for the parts.
  double backprop(const Architecture& arch, const Pass& pass, const Minibatch& batch,
                  PartSums& sums, ChunkStats& stats);

  /// Where the parts end that threads take of those rows.
  static std::vector<Index> part_ends(const Architecture& arch, const RowSource& source,
                                      std::span<const Index> rows);
  /// One part of backprop(), with its own share of the gradient.
  double backprop_part(const Architecture& arch, const Pass& pass, const Minibatch& batch,
                       std::span<const Index> ends, Index part, ChunkStats& stats);

  [[nodiscard]] ChunkStats chunk_stats() const;

 private:
  struct Buffers;

  /// Runs a part with a StepNetwork that no other thread has meanwhile. A thread's own would not
  /// do, since a long sequence runs loops.
  template <class Body>
  void with_part(const Architecture& arch, const Minibatch& part, ChunkStats* stats,
                 const Body& body);

  const Ops& ops_;
  ThreadPool& pool_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Buffers>> idle_;
  ChunkStats stats_;
};

}  // namespace shoal
