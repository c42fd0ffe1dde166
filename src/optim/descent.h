#pragma once

#include <memory>
#include <span>

#include "base/archive.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// A smooth loss that gives the same answer each time. Its arithmetic is float32.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual double loss(std::span<const float> weights) = 0;
  /// Also returns the loss. A weight that may not move has a derivative of 0.
  virtual double gradient(std::span<const float> weights, std::span<float> gradient) = 0;
  /// The Gauss-Newton estimate of the second derivatives, as the lower triangle of a row-major
  /// square. A weight that may not move has a row and column of 0.
  virtual void curvature(std::span<const float> weights, std::span<double> matrix) = 0;
};

/// A second-order method. Its loss never rises.
class Descent {
 public:
  virtual ~Descent() = default;

  /// Returns false, with the weights as they were, if it can find no lower loss.
  virtual bool step() = 0;
  [[nodiscard]] virtual std::span<const float> weights() const = 0;
  /// Of weights().
  [[nodiscard]] virtual double loss() const = 0;
  virtual void serialize(Archive& archive) = 0;
};

// Each scores `start`, and `objective` must outlive it.

std::unique_ptr<Descent> make_lbfgs(Objective& objective, std::span<const float> start);
std::unique_ptr<Descent> make_levenberg(Objective& objective, std::span<const float> start);

/// For lbfgs or lm.
inline std::unique_ptr<Descent> make_descent(const OptimizerConfig& optim, Objective& objective,
                                             std::span<const float> start) {
  return (optim.optimizer == Optimizer::lm ? make_levenberg : make_lbfgs)(objective, start);
}

}  // namespace shoal
