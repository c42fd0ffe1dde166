#include "optim/population.h"

#include <algorithm>

#include "optim/methods.h"
#include "optim/restarts.h"

namespace shoal {

namespace {

std::unique_ptr<Population> make_method(const SearchSetup& setup) {
  const std::vector<float>& scales = setup.space.scales;
  // Only a swarm makes sense of no dimensions at all.
  if (std::ranges::count(scales, 0.0F) == std::ssize(scales)) return make_swarm(setup);
  switch (setup.optim.optimizer) {
    case Optimizer::ga:
      return make_genetic(setup);
    case Optimizer::pgpe:
      return make_pgpe(setup);
    case Optimizer::snes:
      return make_snes(setup);
    case Optimizer::cmaes:
      return make_cmaes(setup);
    case Optimizer::nelder_mead:
      return make_nelder_mead(setup);
    default:
      return make_swarm(setup);
  }
}

}  // namespace

float first_sigma(const OptimizerConfig& optim, const SearchSpace& space, float usual) {
  const float own = space.start_is_trained ? usual / 10 : usual;
  const float sigma = optim.solver.sigma > 0 ? optim.solver.sigma : own;
  return std::clamp(space.breadth * sigma, kLeastSigma, kMostSigma);
}

std::unique_ptr<Population> make_population(const OptimizerConfig& optim, const SearchSpace& space,
                                            std::uint64_t seed, ThreadPool& pool) {
  const SearchSetup setup{optim, space, seed, pool};
  // The simplex has restarts of its own, and takes many generations to build.
  if (space.losses_drift || optim.optimizer == Optimizer::nelder_mead) return make_method(setup);
  return std::make_unique<Restarting<Population>>(setup, make_method);
}

}  // namespace shoal
