#include "optim/descent.h"

#include "optim/methods.h"

namespace shoal {

std::unique_ptr<Descent> make_descent(const OptimizerConfig& optim, Objective& objective,
                                      std::span<const float> start) {
  return optim.optimizer == Optimizer::lm ? make_levenberg(objective, start)
                                          : make_lbfgs(objective, start);
}

}  // namespace shoal
