#pragma once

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
  /// Until a card takes a new net's first step. A first use has more to build.
  [[nodiscard]] double expected_seconds() const;

 private:
  [[nodiscard]] std::optional<double> mean_of(Stage stage) const;

  KernelCache cache_;
};

}  // namespace shoal
