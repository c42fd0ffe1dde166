#pragma once

#include "nn/architecture.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// What `--device auto` needs to know of some training.
struct Load {
  /// So many nets, each on `rows` rows of `row_steps` steps.
  void add(const Architecture& arch, const OptimizerConfig& optim, Index rows, double row_steps,
           double nets);
  /// Whether it is worth looking for one, beside so many threads.
  [[nodiscard]] bool repays_a_card(int threads) const;

  double work = 0;       ///< Multiply-adds in all, if no net stops early.
  double step_work = 0;  ///< Those of one step of every net, which a GPU would take at once.
};

}  // namespace shoal
