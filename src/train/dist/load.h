#pragma once

#include <cstdint>

#include "base/thread_pool.h"
#include "nn/architecture.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// What `--device auto` needs to know of some training.
struct Load {
  /// So many nets, each on `rows` rows of `steps_a_row` steps.
  void add(const Architecture& arch, const OptimizerConfig& optim, Index rows, double steps_a_row,
           double nets);
  Load& operator+=(const Load& other);

  /// The multiply-adds a second of all the pool's threads, on nets of its mean size. Measuring that
  /// takes some milliseconds.
  [[nodiscard]] double measure_cpu_rate(ThreadPool& pool) const;

  double work = 0;       ///< Multiply-adds in all, if no net stops early.
  double row_steps = 0;  ///< That those are for.
  double step_work = 0;  ///< Those of one step of every net, which a GPU would take at once.
  /// A hash of the nets that have the most work. Jobs that agree in it probably need the same
  /// kernels.
  std::uint64_t shape = 0;
  double shape_work = 0;
};

}  // namespace shoal
