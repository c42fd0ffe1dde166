#pragma once

#include <memory>
#include <span>

#include "backend/gpu/chunk_tallies.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/row_store.h"
#include "backend/gpu/nets/weight_store.h"
#include "nn/ops/route.h"

namespace shoal {

/// What all of a job's architectures share on one GPU.
struct Stores {
  Stores(std::shared_ptr<Gpu> device, const GpuLimits& limits, int threads)
      : gpu(std::move(device)),
        limits(limits),
        weights(*gpu, limits),
        helpers(threads, ThreadPool::Life::many_calls),
        rows(*gpu, limits, weights, mutex, helpers) {}

  std::shared_ptr<Gpu> gpu;
  GpuLimits limits;
  std::mutex mutex;  ///< Whoever has it may launch kernels.
  WeightStore weights;
  ThreadPool helpers;  ///< For whoever has the mutex.
  RowStore rows;
  ChunkStats stats;
  ChunkTallies tallies{*gpu, limits.chunk_rounds};
  Scratch<order::Part> parts{*gpu};
  Scratch<order::Summing> summings{*gpu};
  Scratch<order::StepLaunch> launches{*gpu};
  Scratch<order::Step> steps{*gpu};
  Scratch<double> sums{*gpu};
  Scratch<float> results{*gpu};
  Scratch<float> gradients{*gpu};
};

/// The rows of one part, counted from the first that was asked for.
struct RowSlice {
  Index first = 0;
  Index rows = 0;
  std::shared_ptr<const Route> route{};  ///< If the architecture reads steps.

  /// What its time and memory grow with.
  [[nodiscard]] Index length() const { return route ? route->steps : rows; }
};

/// What a part needs besides its order::Part, where the architecture reads steps.
struct StepPart {
  std::shared_ptr<const Route> route;
  StepTable table;
  WeightRef carry{};
  int tally = 0;  ///< Which of Stores::tallies counts its chunks.
};

/// Parts that are ready to run side by side, with their rows on the device.
struct LaunchBatch {
  std::span<const order::Part> parts;
  Index rows = 0;  ///< Of the longest.
  float dropout = 0;
  /// On the device: a copy of `parts`, and zeros for Architecture::loss_sums() x parts, as
  /// Ops::loss has them.
  const order::Part* orders = nullptr;
  double* sums = nullptr;
  std::span<const StepPart> step_parts{};  ///< One for each part, or none.
};

/// One way to run an architecture's nets on parts of their rows. Calls only queue their work.
class Runner {
 public:
  virtual ~Runner() = default;

  /// The parts of positions first .. first+rows-1. They decide the order of sums.
  [[nodiscard]] virtual std::vector<RowSlice> split(const Sampler& sampler, Index first, Index rows,
                                                    const Route::Terms& terms) const = 0;
  /// The same for rows that are only scored.
  [[nodiscard]] virtual std::vector<RowSlice> split_scored(const Sampler& sampler, Index first,
                                                           Index rows) const {
    return split(sampler, first, rows, {});
  }
  /// The floats of device memory that a part of that length needs, besides its results.
  [[nodiscard]] virtual Index part_floats(Index length) const = 0;

  /// Returns the outputs, a net for each part. Unless they are `wanted`, it may return none. Where
  /// the architecture labels steps, each net's are packed as steps x outputs.
  virtual Tile evaluate(const LaunchBatch& batch, bool wanted) = 0;
  /// Writes the gradient of each part's summed loss, as far apart as a TrainState's weights are
  /// long.
  virtual void differentiate(const LaunchBatch& batch, float* gradients) = 0;

  /// The device memory that it keeps between calls, in floats, and the letting go of that.
  [[nodiscard]] virtual Index floats_kept() const { return 0; }
  virtual void release() {}

 protected:
  static std::vector<RowSlice> even_slices(Index rows, Index each) {
    std::vector<RowSlice> slices;
    for (Index first = 0; first < rows; first += each)
      slices.push_back({first, std::min(each, rows - first)});
    return slices;
  }
};

/// With the net in local memory. The source must outlive it.
std::unique_ptr<Runner> fused_runner(Stores& stores, const Architecture& arch,
                                     const FusedSource& source);
/// Of its parts: enough of them to fill a large card, each with enough rows to repay loading the
/// weights and sending its order. A row that is only scored does less to repay them.
inline Index fused_part_rows(Index rows, bool is_scored) {
  return std::clamp<Index>(round_up(rows / 512, 64), is_scored ? 1024 : 256, 4096);
}
/// Layer by layer over GpuOps, with the parts along the net axis. It takes any architecture of
/// rows.
std::unique_ptr<Runner> layered_runner(Stores& stores, const Architecture& arch);
/// The same for an architecture that reads steps.
std::unique_ptr<Runner> stepped_runner(Stores& stores, const Architecture& arch);

}  // namespace shoal
