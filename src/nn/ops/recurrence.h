#pragma once

#include <span>

#include "nn/cell.h"
#include "nn/chunk_stats.h"

namespace shoal {

class ThreadPool;

/// A view of nets x steps x units floats in which a step's units are adjacent: a Tile turned over.
/// One step follows another too closely for vectors to run along them.
///
/// It needs no alignment. Operations write only the units asked for, but may read kVectorPad floats
/// beyond them.
struct StepTile {
  float* data = nullptr;
  Index stride = 0;      ///< From one step to the next.
  Index net_stride = 0;  ///< 0 where all nets share it.

  [[nodiscard]] float* at(Index step) const { return data + step * stride; }
  [[nodiscard]] StepTile from_step(Index step) const { return {at(step), stride, net_stride}; }
  [[nodiscard]] StepTile from_unit(Index unit) const { return {data + unit, stride, net_stride}; }
  [[nodiscard]] StepTile of_net(Index net) const { return {data + net * net_stride, stride, 0}; }
};

/// One sequence: steps first .. first+count-1 of one net.
struct Span {
  Index net = 0;
  Index first = 0;
  Index count = 0;
  Index bptt = 0;       ///< If not 0, the gradient is cut after every so many steps from the first.
  bool serial = false;  ///< It must not be run in chunks.
  bool resumes = false;  ///< It starts from the net's carry, and not from zeros.
  bool saves = false;    ///< Its last state becomes the net's carry.
};

/// What a Recurrence runs over.
struct SpanBatch {
  Index nets = 1;
  Index steps = 0;              ///< The most that one net has.
  std::span<const Span> spans;  ///< In the host's memory, by net and step.
  const float* weights = nullptr;
  Index net_stride = 0;       ///< Of the weights, and of the gradient.
  bool same_weights = false;  ///< As in the call before.
  float* gradient = nullptr;  ///< Set if backward() follows.
  bool add_gradient = false;
  StepTile carry{};               ///< One step for each net: CellConfig::states() x units.
  std::span<ChunkStats> stats{};  ///< If not empty, one for each net to add to.
  ThreadPool* pool = nullptr;     ///< For the CPU, unless its caller's memory is one thread's.
};

/// One direction of a recurrent layer on a device, with what it keeps for the way back.
///
/// A long span is cut into chunks by its length alone. Those run side by side, and are corrected
/// until they agree with a run in order; see ops/shooting.h.
class Recurrence {
 public:
  /// A gradient that explodes on its way back stops growing here, so that it can be clipped.
  static constexpr float kLargestDelta = 1e12F;

  virtual ~Recurrence() = default;

  /// Writes the output of every step of the spans.
  virtual void forward(const SpanBatch& batch, const StepTile& in, const StepTile& out) = 0;

  /// Follows forward(), with the same arguments. Sets the gradient from `delta`, which is the
  /// loss's by `out`. Adds that by `in` to `in_delta`, unless that is empty.
  virtual void backward(const SpanBatch& batch, const StepTile& in, const StepTile& out,
                        const StepTile& delta, const StepTile& in_delta) = 0;
};

}  // namespace shoal
