#include "support/reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/reference_layers.h"

namespace shoal::test {
namespace {

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double sign(double x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}

const double kGeluScale = std::sqrt(2 / std::numbers::pi);

/// The inputs and each layer's outputs, and each layer's sums before its activation.
struct Trace {
  std::vector<Vector> values;
  std::vector<Vector> sums;
};

Trace forward(const Plan& plan, const Vector& weights, const Vector& inputs) {
  Trace trace{{inputs}, {}};
  for (const LayerPlan& layer : plan.layers) {
    const Vector& sums =
        trace.sums.emplace_back(reference_sums(layer, weights, trace.values.back()));
    Vector& out = trace.values.emplace_back();
    for (const double sum : sums) out.push_back(reference_activation(layer.activation.kind, sum));
  }
  reference_skip(plan, weights, inputs, trace.values.back());
  return trace;
}

/// Sets `slopes` to the loss's gradient by `y`.
double head_loss(const Head& head, const double* y, double target, double* slopes) {
  const double error = y[0] - target;
  if (head.outputs > 1) {
    const double top = *std::max_element(y, y + head.outputs);
    double total = 0;
    for (Index i = 0; i < head.outputs; ++i) total += std::exp(y[i] - top);
    for (Index i = 0; i < head.outputs; ++i) slopes[i] = std::exp(y[i] - top) / total;
    slopes[static_cast<Index>(target)] -= 1;
    return top + std::log(total) - y[static_cast<Index>(target)];
  }
  const double delta = head.huber_delta;
  const double power = head.tweedie_power;
  const double mean = std::exp(y[0]);
  switch (head.loss) {
    case Loss::mse:
      *slopes = 2 * error;
      return error * error;
    case Loss::mae:
      *slopes = sign(error);
      return std::abs(error);
    case Loss::huber:
      *slopes = std::clamp(error, -delta, delta);
      return std::abs(error) <= delta ? error * error / 2 : delta * (std::abs(error) - delta / 2);
    case Loss::cross_entropy:
      *slopes = sigmoid(y[0]) - target;
      return softplus(target == 1 ? -y[0] : y[0]);
    case Loss::poisson:
      *slopes = mean - target;
      return (target > 0 ? target * std::log(target / mean) : 0) - target + mean;
    case Loss::tweedie:
      *slopes = (mean - target) * std::pow(mean, 1 - power);
      return std::pow(target, 2 - power) / ((1 - power) * (2 - power)) -
             target * std::pow(mean, 1 - power) / (1 - power) +
             std::pow(mean, 2 - power) / (2 - power);
    default:
      return NAN;
  }
}

void backward(const Plan& plan, const Vector& weights, const Trace& trace, Vector delta,
              Vector& gradient) {
  reference_skip_back(plan, trace.values[0], delta, gradient);
  for (Index l = std::ssize(plan.layers) - 1; l >= 0; --l) {
    const LayerPlan& layer = plan.layers[l];
    for (Index o = 0; o < layer.outputs; ++o)
      delta[o] *= reference_slope(layer.activation.kind, trace.sums[l][o]);
    delta = reference_carry_back(layer, weights, trace.values[l], delta, gradient);
  }
}

/// iRprop+ for one weight, as Igel and Huesken give it.
struct RpropWeight {
  double size = 0;
  double last_gradient = 0;
  double last_move = 0;

  double move(double gradient, bool loss_rose, const Recipe& recipe) {
    if (gradient * last_gradient < 0) {
      size = std::max<double>(size * recipe.shrink, recipe.min_step);
      last_gradient = 0;
      return loss_rose ? -last_move : 0;
    }
    if (gradient * last_gradient > 0) size = std::min<double>(size * recipe.grow, recipe.max_step);
    last_gradient = gradient;
    return last_move = -sign(gradient) * size;
  }
};

}  // namespace

double reference_activation(Activation f, double x) {
  switch (f) {
    case Activation::linear:
      return x;
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::leaky_relu:
      return x > 0 ? x : 0.01 * x;
    case Activation::elu:
      return x > 0 ? x : std::expm1(x);
    case Activation::gelu:
      return x / 2 * (1 + std::tanh(kGeluScale * (x + 0.044715 * x * x * x)));
    case Activation::silu:
      return x * sigmoid(x);
    case Activation::softplus:
      return softplus(x);
    case Activation::tanh:
      return std::tanh(x);
    case Activation::sigmoid:
      return sigmoid(x);
    default:
      return NAN;
  }
}

double reference_slope(Activation f, double x) {
  switch (f) {
    case Activation::linear:
      return 1;
    case Activation::relu:
      return x > 0 ? 1 : 0;
    case Activation::leaky_relu:
      return x > 0 ? 1 : 0.01;
    case Activation::elu:
      return x > 0 ? 1 : std::exp(x);
    case Activation::gelu: {
      const double t = std::tanh(kGeluScale * (x + 0.044715 * x * x * x));
      return (1 + t) / 2 + x / 2 * (1 - t * t) * kGeluScale * (1 + 3 * 0.044715 * x * x);
    }
    case Activation::silu:
      return sigmoid(x) * (1 + x * sigmoid(-x));
    case Activation::softplus:
      return sigmoid(x);
    case Activation::tanh:
      return 1 / std::pow(std::cosh(x), 2);
    case Activation::sigmoid:
      return sigmoid(x) * sigmoid(-x);
    default:
      return NAN;
  }
}

void reference_skip(const Plan& plan, const Vector& weights, const Vector& inputs,
                    Vector& outputs) {
  const Index count = plan.skip_inputs();
  for (Index i = 0; i < count * plan.outputs(); ++i)
    outputs[i / count] +=
        weights[plan.skip_offset() + i] * inputs[plan.inputs() - count + i % count];
}

void reference_skip_back(const Plan& plan, const Vector& inputs, const Vector& delta,
                         Vector& gradient) {
  const Index count = plan.skip_inputs();
  for (Index i = 0; i < count * plan.outputs(); ++i)
    gradient[plan.skip_offset() + i] +=
        delta[i / count] * inputs[plan.inputs() - count + i % count];
}

double reference_row_loss(const Plan& plan, const Vector& outputs, const Row& row, Index rows,
                          Vector& delta) {
  const double share = row.weight / static_cast<double>(rows * plan.targets());
  delta.assign(plan.outputs(), 0);
  double loss = 0;
  Index unit = 0;
  for (Index t = 0; t < plan.targets(); unit += plan.heads[t++].outputs) {
    if (!std::isnan(row.targets[t]))
      loss += share * head_loss(plan.heads[t], &outputs[unit], row.targets[t], &delta[unit]);
  }
  for (double& d : delta) d *= share;
  return loss;
}

Vector reference_outputs(const Plan& plan, const Vector& weights, const Vector& inputs) {
  return forward(plan, weights, inputs).values.back();
}

double reference_loss(const Plan& plan, const Vector& weights, const std::vector<Row>& rows,
                      Vector* gradient) {
  if (gradient != nullptr) gradient->assign(weights.size(), 0);
  double total = 0;
  for (const Row& row : rows) {
    const Trace trace = forward(plan, weights, row.inputs);
    Vector delta;
    total += reference_row_loss(plan, trace.values.back(), row, std::ssize(rows), delta);
    if (gradient != nullptr) backward(plan, weights, trace, delta, *gradient);
  }
  return total;
}

Vector reference_training(const Plan& plan, Vector weights, const std::vector<Row>& rows,
                          const Recipe& recipe) {
  Vector first(weights.size());
  Vector second(weights.size());
  std::vector<RpropWeight> rprop(weights.size(), {.size = recipe.rate});
  double last_loss = INFINITY;
  for (int step = 1; step <= recipe.epochs; ++step) {
    Vector gradient;
    const double loss = reference_loss(plan, weights, rows, &gradient);
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double g =
          gradient[i] * (recipe.clip > 0 && norm > recipe.clip ? recipe.clip / norm : 1);
      if (recipe.optimizer == Optimizer::rprop) {
        weights[i] += rprop[i].move(g + recipe.weight_decay * weights[i], loss > last_loss, recipe);
        continue;
      }
      weights[i] *= 1 - static_cast<double>(recipe.rate) * recipe.weight_decay;
      if (recipe.optimizer == Optimizer::sgd) {
        first[i] = recipe.momentum * first[i] + g;
        weights[i] -= recipe.rate * first[i];
        continue;
      }
      first[i] = recipe.beta1 * first[i] + (1.0 - recipe.beta1) * g;
      second[i] = recipe.beta2 * second[i] + (1.0 - recipe.beta2) * g * g;
      weights[i] -= recipe.rate * first[i] / (1 - std::pow(recipe.beta1, step)) /
                    (std::sqrt(second[i] / (1 - std::pow(recipe.beta2, step))) + recipe.epsilon);
    }
    last_loss = loss;
  }
  return weights;
}

}  // namespace shoal::test
