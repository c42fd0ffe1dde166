#include "solve/descent.h"

#include "solve/methods.h"

namespace shoal {

std::unique_ptr<Descent> make_descent(const Recipe& recipe, Surface& surface,
                                      std::span<const float> start) {
  return recipe.optimizer == Optimizer::lm ? make_levenberg(surface, start)
                                           : make_lbfgs(surface, start);
}

}  // namespace shoal
