#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "backend/cpu/cpu_ops.h"
#include "backend/device.h"
#include "base/thread_pool.h"

namespace shoal {

class StepRunner;
class Workspace;

/// Runs nets on the threads of a pool. A thread takes one net and carries tiles of its rows through
/// the layers; threads with no net of their own take parts of another's batch.
class CpuDevice final : public Device {
 public:
  explicit CpuDevice(ThreadPool& pool);
  ~CpuDevice() override;

  [[nodiscard]] std::string name() const override;
  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override;
  double gradient(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  PartialGradients part_gradients(const Architecture& arch, std::span<const float> weights,
                                  const RowSource& rows, const BatchSlice& slice) override;
  void curvature(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override;
  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override;
  [[nodiscard]] ChunkStats chunk_stats() const override;

  /// The places in the slice's batch at which its parts end. A slice begins and ends at such.
  static std::vector<Index> part_ends(const Architecture& arch, const RowSource& rows,
                                      const BatchSlice& slice);
  /// Steps::record() for a step's chunks on this device.
  static void record(TrainClock& now, ChunkStats stats);

 private:
  class Stepper;

  /// Returns the sums for evaluate(): nets x Architecture::loss_sums().
  std::vector<double> run_tiles(const Architecture& arch, std::span<const float> weights,
                                RowRange rows, std::span<float> outputs);
  /// The calling thread's. Each keeps its last two, since training and validation alternate.
  Workspace& workspace(const Architecture& arch, Index tile_rows, Index session = 0);

  ThreadPool& pool_;
  const CpuOps& ops_ = CpuOps::best();
  std::vector<std::array<std::unique_ptr<Workspace>, 2>> workspaces_;
  std::unique_ptr<StepRunner> steps_;
  std::atomic<Index> sessions_{0};
};

}  // namespace shoal
