#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/batch_slice.h"
#include "backend/device_population.h"
#include "backend/train_session.h"
#include "nn/chunk_stats.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// Multiply-adds between checks of the clock and the stop flag: tens of milliseconds of a core.
constexpr Index kPollWork = Index{1} << 29;

/// Something that runs nets. Its results depend only on the arguments and on name(): never on the
/// number of threads, or on which other nets are in flight. Safe to call from many threads.
class Device {
 public:
  virtual ~Device() = default;

  /// With its instruction set: "cpu (AVX2)".
  [[nodiscard]] virtual std::string name() const = 0;

  /// Runs the nets whose weights lie end to end in `weights` on `rows`, and returns each
  /// one's mean loss. Unless empty, `outputs` is filled as nets x answers() x rows. For an
  /// architecture that labels steps it is nets x RowRange::steps() x outputs, and the nets share
  /// their rows.
  virtual std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                                       RowRange rows, std::span<float> outputs) = 0;

  /// Returns one net's mean loss on all the rows, and writes its gradient, which is 0 for a held
  /// weight.
  virtual double gradient(const Architecture& arch, std::span<const float> weights,
                          const RowSource& rows, std::span<float> gradient) = 0;

  /// The same for a slice of a batch, with held weights like any other. Not for Reach::series.
  virtual PartialGradients part_gradients(const Architecture& /*arch*/,
                                          std::span<const float> /*weights*/,
                                          const RowSource& /*rows*/, const BatchSlice& /*slice*/) {
    fail_device("{} cannot split a batch with other devices", name());
  }

  /// For Loss::mse, the Gauss-Newton estimate of that loss's second derivatives: the lower triangle
  /// of a row-major square, with zeros for held weights.
  virtual void curvature(const Architecture& arch, std::span<const float> weights,
                         const RowSource& rows, std::span<double> matrix) = 0;

  /// `arch`, `optim` and `rows` must outlive it.
  virtual std::unique_ptr<TrainSession> session(const Architecture& arch,
                                                const OptimizerConfig& optim, const RowSource& rows,
                                                TrainStart start) = 0;

  /// The architecture and the pool must outlive it.
  virtual std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                                       const SearchSetup& setup) {
    return host_population(*this, arch, setup);
  }

  /// Of all that it has run.
  [[nodiscard]] virtual ChunkStats chunk_stats() const { return {}; }

  /// While the result lives, the device may keep a copy of the rows, which must not change.
  [[nodiscard]] virtual std::shared_ptr<const void> hold(const Architecture& /*arch*/,
                                                         const RowSource& /*rows*/) {
    return {};
  }
};

}  // namespace shoal
