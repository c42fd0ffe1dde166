#pragma once

#include <vector>

#include "plan/plan.h"
#include "plan/recipe.h"

// The oracle: plain loops in double, which share no arithmetic with the library.

namespace shoal::test {

using Vector = std::vector<double>;

struct Row {
  Vector inputs;
  Vector targets;  ///< NaN where unknown.
  double weight = 1;
};

double reference_activation(Activation f, double x);
double reference_slope(Activation f, double x);

/// Adds what the skip gives to the outputs, and to the gradient.
void reference_skip(const Plan& plan, const Vector& weights, const Vector& inputs, Vector& outputs);
void reference_skip_back(const Plan& plan, const Vector& inputs, const Vector& delta,
                         Vector& gradient);

/// One row's share of the mean loss over so many. Sets `delta` to its gradient by the outputs.
double reference_row_loss(const Plan& plan, const Vector& outputs, const Row& row, Index rows,
                          Vector& delta);

Vector reference_outputs(const Plan& plan, const Vector& weights, const Vector& inputs);

/// The mean weighted loss over rows and targets. Sets `gradient` if it is given.
double reference_loss(const Plan& plan, const Vector& weights, const std::vector<Row>& rows,
                      Vector* gradient = nullptr);

/// The weights after `recipe.epochs` steps on the full batch at a constant rate.
Vector reference_training(const Plan& plan, Vector weights, const std::vector<Row>& rows,
                          const Recipe& recipe);

}  // namespace shoal::test
