#pragma once

#include <functional>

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
  /// Whether it is worth looking for a card that needs `start_seconds` to be ready, beside so many
  /// threads. It calls `cpu_rate` only for a job that could be long enough.
  [[nodiscard]] bool repays_a_card(int threads, const std::function<double()>& cpu_rate,
                                   double start_seconds) const;

  double work = 0;       ///< Multiply-adds in all, if no net stops early.
  double row_steps = 0;  ///< That those are for.
  double step_work = 0;  ///< Those of one step of every net, which a GPU would take at once.
};

}  // namespace shoal
