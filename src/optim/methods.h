#pragma once

#include "optim/population.h"

// The methods behind make_population(), which take a population of at least 2.

namespace shoal {

/// The user's sigma, or else `usual`, or a tenth of that around a trained start.
float first_sigma(const OptimizerConfig& optim, const SearchSpace& space, float usual);

/// The limits of any method's sigma.
constexpr float kLeastSigma = 1e-9F;
constexpr float kMostSigma = 1e4F;

std::unique_ptr<Population> make_swarm(const SearchSetup& setup);
std::unique_ptr<Population> make_genetic(const SearchSetup& setup);
std::unique_ptr<Population> make_pgpe(const SearchSetup& setup);
std::unique_ptr<Population> make_snes(const SearchSetup& setup);
std::unique_ptr<Population> make_cmaes(const SearchSetup& setup);
std::unique_ptr<Population> make_nelder_mead(const SearchSetup& setup);

}  // namespace shoal
