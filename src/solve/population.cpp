#include "solve/population.h"

#include <algorithm>

#include "solve/methods.h"

namespace shoal {

float first_sigma(const Recipe& recipe, const SearchSpace& space, float usual) {
  if (recipe.solver.sigma > 0) return std::clamp(recipe.solver.sigma, kLeastSigma, kMostSigma);
  return space.start_is_trained ? usual / 10 : usual;
}

std::unique_ptr<Population> make_population(const Recipe& recipe, const SearchSpace& space,
                                            std::uint64_t seed, ThreadPool& pool) {
  const SearchSetup setup{recipe, space, seed, pool};
  // Only a swarm makes sense of no dimensions at all.
  if (std::ranges::count(space.scales, 0.0F) == std::ssize(space.scales)) return make_swarm(setup);
  switch (recipe.optimizer) {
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

Index usual_population(Optimizer optimizer, Index /*weights*/) {
  return optimizer == Optimizer::pso || optimizer == Optimizer::ga ? 32 : 33;
}

}  // namespace shoal
