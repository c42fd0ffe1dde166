#pragma once

#include <memory>
#include <span>

#include "gpu/nets/row_store.h"
#include "gpu/nets/weight_store.h"

namespace shoal {

/// What all of a job's plans share on one GPU.
struct Stores {
  Stores(std::shared_ptr<Gpu> device, const GpuLimits& limits, int threads)
      : gpu(std::move(device)),
        limits(limits),
        weights(*gpu, limits),
        rows(*gpu, limits, mutex, threads) {}

  std::shared_ptr<Gpu> gpu;
  GpuLimits limits;
  std::mutex mutex;  ///< Whoever has it may launch kernels.
  WeightStore weights;
  RowStore rows;
  Scratch<order::Part> parts{*gpu};
  Scratch<order::Summing> summings{*gpu};
  Scratch<order::Stint> stints{*gpu};
  Scratch<order::Step> steps{*gpu};
  Scratch<double> sums{*gpu};
  Scratch<float> results{*gpu};
};

/// Parts that are ready to run side by side, with their rows on the device.
struct Wave {
  std::span<const order::Part> parts;
  Index rows = 0;  ///< Of the longest.
  float dropout = 0;
  /// On the device: a copy of `parts`, and zeros for Plan::loss_sums() x parts, as Ops::loss has
  /// them.
  const order::Part* orders = nullptr;
  double* sums = nullptr;
};

/// One way to run a plan's nets on parts of their rows. Calls only queue their work.
class Runner {
 public:
  virtual ~Runner() = default;

  /// How many rows a part has, out of so many. It decides the order of sums.
  [[nodiscard]] virtual Index part_rows(Index rows) const = 0;
  /// The floats of device memory that a part of so many rows needs, besides its results.
  [[nodiscard]] virtual Index part_floats(Index rows) const = 0;

  /// Returns the outputs, a net for each part. Unless they are `wanted`, it may return none.
  virtual Tile evaluate(const Wave& wave, bool wanted) = 0;
  /// Writes the gradient of each part's summed loss, as far apart as a TrainState's weights are
  /// long.
  virtual void differentiate(const Wave& wave, float* gradients) = 0;

  /// If it has one, the program whose kernel `train` takes whole stints.
  virtual const Program* trainer() { return nullptr; }
  /// The device memory that it keeps between calls, in floats, and the letting go of that.
  [[nodiscard]] virtual Index floats_kept() const { return 0; }
  virtual void release() {}
};

/// With the net in local memory. Null if it does not fit.
std::unique_ptr<Runner> fused_runner(Stores& stores, const Plan& plan);
/// Layer by layer over GpuOps, with the parts along the net axis. It takes any plan.
std::unique_ptr<Runner> layered_runner(Stores& stores, const Plan& plan);

}  // namespace shoal
