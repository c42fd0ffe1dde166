#pragma once

#include "base/names.h"

namespace shoal {

/// Whose best a particle is drawn to: the whole swarm's, or that of the two beside it.
enum class Topology { global, ring };
constexpr Names<Topology, 2> kTopologies{"topology", {"global", "ring"}};

/// What --set can change in the population methods.
struct SolverConstants {
  /// How far the first candidates lie from the start, in each weight's usual size. 0 leaves it to
  /// the method.
  float sigma = 0;

  // Particle swarms. The pulls are Clerc and Kennedy's, multiplied out.
  Topology topology = Topology::global;
  float inertia = 0.7298F;
  float c1 = 1.49618F;     ///< The pull of a particle's own best.
  float c2 = 1.49618F;     ///< That of its neighbours' best.
  float max_velocity = 0;  ///< In plain weight units. 0 makes it follow from sigma.
  float max_position = 0;  ///< In plain weight units. 0 is no limit.

  float elite = 0.25F;  ///< The share of a genetic population that survives and breeds.

  // Nelder-Mead.
  float first_step = 0;     ///< In plain weight units. 0 makes it follow from each weight's size.
  float tolerance = 1e-6F;  ///< It restarts once its losses agree to this share of the best.
};

}  // namespace shoal
