#pragma once

#include "backend/device.h"
#include "base/thread_pool.h"
#include "io/encog/eg_network.h"

namespace shoal {

/// Runs the architecture of an Encog network with context units, on the CPU. The rows of a call are
/// one sequence that starts from a reset, and so is each epoch of a session, whose batches follow
/// each other in order. A row with no target or no weight moves the context, but does not count.
///
/// As in Encog, a gradient takes the context as a constant. It is thus not the loss's own, and
/// there is no curvature.
class EncogDevice final : public Device {
 public:
  /// The network gives only the wiring. Both must outlive it.
  EncogDevice(const EgNetwork& network, ThreadPool& pool) : network_(network), pool_(pool) {}

  [[nodiscard]] std::string name() const override;
  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override;
  double gradient(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  void curvature(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override;
  /// A state holds no context, so only one from the end of an epoch continues exactly.
  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override;

 private:
  const EgNetwork& network_;
  ThreadPool& pool_;
};

}  // namespace shoal
