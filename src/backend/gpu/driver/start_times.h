#pragma once

#include <cstdint>

#include "backend/gpu/driver/kernel_cache.h"

namespace shoal {

/// How long this machine took to get a card ready in earlier processes. The cache of kernels keeps
/// a running mean of each time.
class StartTimes {
 public:
  enum class Stage { driver, compiler };

  explicit StartTimes(const KernelCache& cache) : cache_(cache.notes()) {}

  /// To start the driver and open a card, or to build one program.
  void record(Stage stage, double seconds) const;
  /// Whether a job whose nets have that `shape` got a card to work, and so left kernels in the
  /// cache.
  void record_ready(std::uint64_t shape, bool was_ready) const;
  /// Until a card takes the first step of such a net. A first use has more to build.
  [[nodiscard]] double expected_seconds(std::uint64_t shape) const;

 private:
  [[nodiscard]] std::optional<double> mean_of(Stage stage) const;
  [[nodiscard]] bool was_ready(std::uint64_t shape) const;

  KernelCache cache_;
};

}  // namespace shoal
