#include "support/reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "nn/mixture.h"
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

Trace forward(const Architecture& arch, const Vector& weights, const Vector& inputs) {
  Trace trace{{inputs}, {}};
  for (const LayerConfig& layer : arch.layers) {
    const Vector& sums =
        trace.sums.emplace_back(reference_sums(layer, weights, trace.values.back()));
    Vector& out = trace.values.emplace_back();
    for (const double sum : sums) out.push_back(reference_activation(layer.activation.kind, sum));
  }
  reference_skip(arch, weights, inputs, trace.values.back());
  return trace;
}

/// Sets `gradients` to the loss's gradient by `y`.
double head_loss(const Head& head, const double* y, double target, double* gradients) {
  const double error = y[0] - target;
  if (head.outputs > 1) {
    const double top = *std::max_element(y, y + head.outputs);
    double total = 0;
    for (Index i = 0; i < head.outputs; ++i) total += std::exp(y[i] - top);
    for (Index i = 0; i < head.outputs; ++i) gradients[i] = std::exp(y[i] - top) / total;
    gradients[static_cast<Index>(target)] -= 1;
    return top + std::log(total) - y[static_cast<Index>(target)];
  }
  const double delta = head.huber_delta;
  const double power = head.tweedie_power;
  const double mean = std::exp(y[0]);
  switch (head.loss) {
    case Loss::mse:
      *gradients = 2 * error;
      return error * error;
    case Loss::mae:
      *gradients = sign(error);
      return std::abs(error);
    case Loss::huber:
      *gradients = std::clamp(error, -delta, delta);
      return std::abs(error) <= delta ? error * error / 2 : delta * (std::abs(error) - delta / 2);
    case Loss::cross_entropy:
      *gradients = sigmoid(y[0]) - target;
      return softplus(target == 1 ? -y[0] : y[0]);
    case Loss::poisson:
      *gradients = mean - target;
      return (target > 0 ? target * std::log(target / mean) : 0) - target + mean;
    case Loss::tweedie:
      *gradients = (mean - target) * std::pow(mean, 1 - power);
      return std::pow(target, 2 - power) / ((1 - power) * (2 - power)) -
             target * std::pow(mean, 1 - power) / (1 - power) +
             std::pow(mean, 2 - power) / (2 - power);
    default:
      return NAN;
  }
}

void backward(const Architecture& arch, const Vector& weights, const Trace& trace, Vector delta,
              Vector& gradient) {
  reference_skip_back(arch, trace.values[0], delta, gradient);
  for (Index l = std::ssize(arch.layers) - 1; l >= 0; --l) {
    const LayerConfig& layer = arch.layers[l];
    for (Index o = 0; o < layer.outputs; ++o)
      delta[o] *= reference_derivative(layer.activation.kind, trace.sums[l][o]);
    delta = reference_carry_back(layer, weights, trace.values[l], delta, gradient);
  }
}

/// iRprop+ for one weight, as Igel and Huesken give it.
struct RpropWeight {
  double size = 0;
  double last_gradient = 0;
  double last_move = 0;

  double move(double gradient, bool loss_rose, const OptimizerConfig& optim) {
    if (gradient * last_gradient < 0) {
      size = std::max<double>(size * optim.shrink, optim.min_step);
      last_gradient = 0;
      return loss_rose ? -last_move : 0;
    }
    if (gradient * last_gradient > 0) size = std::min<double>(size * optim.grow, optim.max_step);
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

double reference_derivative(Activation f, double x) {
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

void reference_skip(const Architecture& arch, const Vector& weights, const Vector& inputs,
                    Vector& outputs) {
  const Index count = arch.skip_inputs();
  for (Index i = 0; i < count * arch.outputs(); ++i)
    outputs[i / count] +=
        weights[arch.skip_offset() + i] * inputs[arch.inputs() - count + i % count];
}

void reference_skip_back(const Architecture& arch, const Vector& inputs, const Vector& delta,
                         Vector& gradient) {
  const Index count = arch.skip_inputs();
  for (Index i = 0; i < count * arch.outputs(); ++i)
    gradient[arch.skip_offset() + i] +=
        delta[i / count] * inputs[arch.inputs() - count + i % count];
}

Vector reference_mixture(const Vector& outputs, const Vector& candidates) {
  double total = 0;
  double median = 0;
  for (std::size_t i = 0; i < candidates.size(); ++i) total += std::exp(outputs[i]);
  for (std::size_t i = 0; i < candidates.size(); ++i)
    median += std::exp(outputs[i]) / total * candidates[i];
  median += outputs[candidates.size()];
  Vector answer{0};
  for (std::size_t i = candidates.size() + 1; i + 1 < outputs.size(); ++i)
    answer.push_back(answer.back() + softplus(outputs[i] - 1));
  const double middle = answer[answer.size() / 2];
  for (double& quantile : answer) quantile += median - middle;
  answer.push_back(median + outputs.back());
  return answer;
}

namespace {

/// Its gradient is by finite differences.
double mixture_row_loss(const Architecture& arch, Vector outputs, const Row& row, double share,
                        Vector& delta) {
  const double target = row.targets.front();
  const auto loss = [&] {
    if (std::isnan(target)) return 0.0;
    const Vector answer =
        reference_mixture(outputs, {row.inputs.end() - arch.side, row.inputs.end()});
    const double miss = std::abs(answer.back() - target);
    const double bend = mixture::kMeanHuberDelta;
    double sum = mixture::kMeanShare * (miss < bend ? miss * miss / 2 : bend * (miss - bend / 2));
    for (Index i = 0; i < mixture::kQuantiles; ++i) {
      const double error = target - answer[i];
      sum += std::max(mixture::kLevels[i] * error, (mixture::kLevels[i] - 1.0) * error) /
             mixture::kQuantiles;
    }
    return sum * share;
  };
  constexpr double kStep = 1e-7;
  delta.clear();
  for (double& output : outputs) {
    const double before = std::exchange(output, output + kStep);
    const double above = loss();
    output = before - kStep;
    delta.push_back((above - loss()) / (2 * kStep));
    output = before;
  }
  return loss();
}

}  // namespace

double reference_row_loss(const Architecture& arch, const Vector& outputs, const Row& row,
                          Index rows, Vector& delta) {
  if (arch.heads.front().loss == Loss::mixture)
    return mixture_row_loss(arch, outputs, row, row.weight / static_cast<double>(rows), delta);
  const double share = row.weight / static_cast<double>(rows * arch.targets());
  delta.assign(arch.outputs(), 0);
  double loss = 0;
  Index unit = 0;
  for (Index t = 0; t < arch.targets(); unit += arch.heads[t++].outputs) {
    if (!std::isnan(row.targets[t]))
      loss += share * head_loss(arch.heads[t], &outputs[unit], row.targets[t], &delta[unit]);
  }
  for (double& d : delta) d *= share;
  return loss;
}

Vector reference_outputs(const Architecture& arch, const Vector& weights, const Vector& inputs) {
  return forward(arch, weights, inputs).values.back();
}

double reference_loss(const Architecture& arch, const Vector& weights, const std::vector<Row>& rows,
                      Vector* gradient) {
  if (gradient != nullptr) gradient->assign(weights.size(), 0);
  double total = 0;
  for (const Row& row : rows) {
    const Trace trace = forward(arch, weights, row.inputs);
    Vector delta;
    total += reference_row_loss(arch, trace.values.back(), row, std::ssize(rows), delta);
    if (gradient != nullptr) backward(arch, weights, trace, delta, *gradient);
  }
  return total;
}

Vector reference_training(const Architecture& arch, Vector weights, const std::vector<Row>& rows,
                          const OptimizerConfig& optim) {
  Vector first(weights.size());
  Vector second(weights.size());
  std::vector<RpropWeight> rprop(weights.size(), {.size = optim.rate});
  double last_loss = INFINITY;
  for (int step = 1; step <= optim.epochs; ++step) {
    Vector gradient;
    const double loss = reference_loss(arch, weights, rows, &gradient);
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double g = gradient[i] * (optim.clip > 0 && norm > optim.clip ? optim.clip / norm : 1);
      if (optim.optimizer == Optimizer::rprop) {
        weights[i] += rprop[i].move(g + optim.weight_decay * weights[i], loss > last_loss, optim);
        continue;
      }
      weights[i] *= 1 - static_cast<double>(optim.rate) * optim.weight_decay;
      if (optim.optimizer == Optimizer::sgd) {
        first[i] = optim.momentum * first[i] + g;
        weights[i] -= optim.rate * first[i];
        continue;
      }
      first[i] = optim.beta1 * first[i] + (1.0 - optim.beta1) * g;
      second[i] = optim.beta2 * second[i] + (1.0 - optim.beta2) * g * g;
      weights[i] -= optim.rate * first[i] / (1 - std::pow(optim.beta1, step)) /
                    (std::sqrt(second[i] / (1 - std::pow(optim.beta2, step))) + optim.epsilon);
    }
    const double l1 = optim.first_l1 + (optim.last_l1 - optim.first_l1) * (step - 1.0) /
                                           static_cast<double>(optim.epochs);
    for (Index i = 0; i < arch.layers.front().bias_offset() && l1 > 0; ++i)
      weights[i] = std::copysign(std::max(0.0, std::abs(weights[i]) - optim.rate * l1), weights[i]);
    last_loss = loss;
  }
  return weights;
}

}  // namespace shoal::test
