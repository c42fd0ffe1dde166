#pragma once

#include <algorithm>

#include "base/index.h"
#include "base/names.h"
#include "nn/solver_constants.h"

namespace shoal {

enum class Optimizer { adam, sgd, rprop, lbfgs, lm, pso, ga, pgpe, snes, cmaes, nelder_mead };
constexpr Names<Optimizer, 11> kOptimizers{
    "optimizer",
    {"adam", "sgd", "rprop", "lbfgs", "lm", "pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}};

/// Whether it is a rule for each weight, which a device applies by itself.
constexpr bool is_update_rule(Optimizer optimizer) {
  return optimizer <= Optimizer::rprop;
}
/// Whether it follows a noisy gradient at a scheduled rate.
constexpr bool takes_batches(Optimizer optimizer) {
  return optimizer == Optimizer::adam || optimizer == Optimizer::sgd;
}
/// Whether it needs no gradient.
constexpr bool is_population(Optimizer optimizer) {
  return optimizer >= Optimizer::pso;
}

/// How the rate falls to zero between the warm-up and the last step.
enum class Schedule { linear, cosine, constant };
constexpr Names<Schedule, 3> kSchedules{"schedule", {"linear", "cosine", "constant"}};

/// How one net's weights are updated.
struct OptimizerConfig {
  Optimizer optimizer = Optimizer::adam;
  Schedule schedule = Schedule::linear;
  Index epochs = 1;
  Index batch = 0;         ///< Rows a step; 0 is all of them.
  Index epoch_steps = 0;   ///< If not 0, an epoch ends after so many steps, with rows left over.
  Index bptt = 0;          ///< The most steps that a gradient goes back; 0 for all in its batch.
  float rate = 0;          ///< The peak learning rate; for rprop, the first step size.
  float warmup = 0.05F;    ///< Share of the steps over which the rate rises.
  float weight_decay = 0;  ///< Decoupled (times the rate); for rprop, an L2 term in the gradient.
  /// After each step, the first layer's matrix moves toward zero by the rate times an L1 penalty,
  /// and stops there. The penalty goes in a line from the first of these to the second.
  float first_l1 = 0;
  float last_l1 = 0;
  float dropout = 0;
  float clip = 0;  ///< Largest norm of the gradient; 0 for any.
  float momentum = 0.9F;
  float beta1 = 0.9F;
  float beta2 = 0.99F;
  float epsilon = 1e-8F;
  float grow = 1.2F;
  float shrink = 0.5F;
  float min_step = 1e-6F;
  float max_step = 50;
  Index population = 0;  ///< Candidates in a generation.
  bool async = false;    ///< No particle of pso, and no worker on a lone net, waits for another.
  SolverConstants solver{};

  [[nodiscard]] Index batch_rows(Index rows) const {
    return batch == 0 ? rows : std::min(batch, rows);
  }
  [[nodiscard]] Index epoch_rows(Index rows) const {
    return epoch_steps == 0 ? rows : std::min(rows, epoch_steps * batch_rows(rows));
  }
  [[nodiscard]] Index steps_per_epoch(Index rows) const {
    return ceil_div(epoch_rows(rows), batch_rows(rows));
  }

  /// Of so many steps, those of the warm-up.
  [[nodiscard]] Index rising_steps(Index steps) const {
    return static_cast<Index>(warmup * static_cast<double>(steps));
  }
  /// The learning rate of step `step` (from 0) out of `steps`.
  [[nodiscard]] double rate_at(Index step, Index steps) const;
};

/// Values that an optimizer keeps for each weight.
constexpr Index slots_of(Optimizer optimizer) {
  return optimizer == Optimizer::sgd ? 1 : 2;
}

/// The scalars of one update, which are the same for every weight.
template <class Scalar>
struct UpdateScalars {
  Scalar rate = 0;
  Scalar gradient_scale = 1;     ///< Below 1 when the gradient is clipped.
  Scalar first_correction = 1;   ///< Adam: 1 / (1 - beta1^t).
  Scalar second_correction = 1;  ///< Adam: 1 / (1 - beta2^t).
  Scalar loss_rose = 0;  ///< 1 if it did since the step before; rprop then takes moves back.
  Scalar l1_step = 0;    ///< How far the L1 penalty moves a weight.
};
using UpdateStep = UpdateScalars<float>;

}  // namespace shoal
