#pragma once

#include <vector>

#include "nn/architecture.h"
#include "nn/optimizer_config.h"

// The oracle: plain loops in double, which share no arithmetic with the library.

namespace shoal::test {

using Vector = std::vector<double>;

struct Row {
  Vector inputs;
  Vector targets;  ///< NaN where unknown.
  double weight = 1;
};

double reference_activation(Activation f, double x);
double reference_derivative(Activation f, double x);

/// What the outputs of Loss::mixture stand for: the quantiles, then the mean.
Vector reference_mixture(const Vector& outputs, const Vector& candidates);

/// Adds what the skip gives to the outputs, and to the gradient.
void reference_skip(const Architecture& arch, const Vector& weights, const Vector& inputs,
                    Vector& outputs);
void reference_skip_back(const Architecture& arch, const Vector& inputs, const Vector& delta,
                         Vector& gradient);

/// One row's share of the mean loss over so many. Sets `delta` to its gradient by the outputs.
double reference_row_loss(const Architecture& arch, const Vector& outputs, const Row& row,
                          Index rows, Vector& delta);

Vector reference_outputs(const Architecture& arch, const Vector& weights, const Vector& inputs);

/// The mean weighted loss over rows and targets. Sets `gradient` if it is given.
double reference_loss(const Architecture& arch, const Vector& weights, const std::vector<Row>& rows,
                      Vector* gradient = nullptr);

/// The weights after `optim.epochs` steps on the full batch at a constant rate.
Vector reference_training(const Architecture& arch, Vector weights, const std::vector<Row>& rows,
                          const OptimizerConfig& optim);

}  // namespace shoal::test
