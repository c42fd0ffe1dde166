#include "optim/descent.h"

#include "optim/methods.h"

namespace shoal {

std::unique_ptr<Descent> make_descent(const OptimizerConfig& optim, Surface& surface,
                                      std::span<const float> start) {
  return optim.optimizer == Optimizer::lm ? make_levenberg(surface, start)
                                          : make_lbfgs(surface, start);
}

}  // namespace shoal
