#include "model/members/encog/encog_layers.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shoal {
namespace {

/// Encog's formulas, with their quirks: the factors, and a ramp whose slope is upside down.
Transfer transfer_of(const EgLayer& layer) {
  using enum EgActivation;
  constexpr float kEndless = std::numeric_limits<float>::infinity();
  const auto p = [&](std::size_t i) { return static_cast<float>(layer.parameters.at(i)); };
  switch (layer.activation) {
    case linear:
      return Activation::linear;
    case sigmoid:
      return {Activation::logistic, {1, 1, 0}};
    case tanh:
      return Activation::tanh;
    case relu:
      return p(0) == 0 ? Activation::relu
                       : Transfer(Activation::ramp, {p(0), kEndless, p(0), 0, 1});
    case elliott:
      return {Activation::softsign, {p(0), 0.5F, 0.5F}};
    case elliott_symmetric:
      return {Activation::softsign, {p(0), 1, 0}};
    case log:
      return Activation::signed_log;
    case sin:
      return {Activation::sine, {2}};
    case gaussian:
      return {Activation::gaussian, {2.5F}};
    case softmax:
      return {Activation::softmax, {1e20F, 1e-13F}};
    case steepened_sigmoid:
      return {Activation::logistic, {4.9F, 1, 0}};
    case bipolar_steepened_sigmoid:
      return {Activation::logistic, {4.9F, 2, -1}};
    case clipped_linear:
      return {Activation::ramp, {-1, 1, -1, 1, 1}};
    case bipolar:
      return {Activation::ramp, {std::numeric_limits<float>::min(), -kEndless, -1, 1, 0}};
    case step:
      return {Activation::ramp, {p(0), -kEndless, p(1), p(2), 0}};
    case ramp:
      return {Activation::ramp, {p(1), p(0), p(3), p(2), (p(0) - p(1)) / (p(2) - p(3))}};
    case competitive:
      return {Activation::winners, {std::trunc(p(0))}};
    case smooth_relu:
      return Activation::softplus;
  }
  return {};
}

float to_float(double value) {
  if (!(std::abs(value) <= std::numeric_limits<float>::max()))
    fail("the network has the number {:g}, which float32 cannot hold", value);
  return static_cast<float>(value);
}

}  // namespace

std::vector<float> encog_weights(const EgNetwork& network, std::span<const Scale> scales) {
  std::vector<float> weights;
  for (std::size_t l = 1; l < network.layers.size(); ++l) {
    const EgLayer& from = network.layers[l - 1];
    std::vector<float> biases;
    for (std::span row = network.layers[l].weights; !row.empty(); row = row.subspan(from.feeds())) {
      double bias = from.has_bias ? row[from.units] * from.bias : 0;
      for (Index i = 0; i < from.units + from.contexts(); ++i) {
        const Scale scale = l == 1 && i < std::ssize(scales) ? scales[i] : kAsIs;
        weights.push_back(to_float(row[from.column(i)] * scale.spread));
        bias += row[from.column(i)] * scale.center;
      }
      biases.push_back(to_float(bias));
    }
    weights.insert(weights.end(), biases.begin(), biases.end());
  }
  return weights;
}

float encog_threshold(const EgNetwork& network) {
  using enum EgActivation;
  constexpr std::array kSigned{
      tanh, elliott_symmetric, log, sin, bipolar_steepened_sigmoid, clipped_linear, bipolar};
  return std::ranges::count(kSigned, network.layers.back().activation) > 0 ? 0 : 0.5F;
}

Architecture encog_architecture(const EgNetwork& network, Head head) {
  for (const EgLayer& layer : network.layers) {
    for (const double value : layer.context) to_float(value);
  }
  if (is_for_classes(head.loss)) head.threshold = encog_threshold(network);
  Architecture arch{.layers = {}, .heads = std::vector(network.layers.back().units, head)};
  for (std::size_t l = 1; l < network.layers.size(); ++l) {
    const EgLayer& from = network.layers[l - 1];
    const EgLayer& to = network.layers[l];
    for (const double parameter : to.parameters) to_float(parameter);
    Transfer transfer = transfer_of(to);
    // Only an output needs to be right far into the tail.
    if (to.activation == EgActivation::sigmoid && &to != &network.layers.back())
      transfer = Activation::sigmoid;
    const Index inputs = from.units + from.contexts();
    const LayerConfig layer{inputs, to.units, transfer, l == 1 ? 0 : arch.layers.back().end()};
    arch.layers.push_back(layer);

    const auto is_held = [&](Index unit, Index input) {
      return !to.trains ||
             std::abs(to.weights[unit * from.feeds() + input]) < network.connection_limit;
    };
    for (Index i = 0; i < inputs * to.units; ++i) {
      if (is_held(i / inputs, from.column(i % inputs))) arch.held.push_back(layer.offset + i);
    }
    for (Index unit = 0; unit < to.units; ++unit) {
      if (!from.has_bias || from.bias == 0 || is_held(unit, from.units))
        arch.held.push_back(layer.bias_offset() + unit);
    }
  }
  return arch;
}

EgNetwork with_weights(EgNetwork network, const Architecture& arch, std::span<const float> weights,
                       std::span<const Scale> scales) {
  const auto is_free = [&](Index weight) { return !std::ranges::binary_search(arch.held, weight); };
  for (std::size_t l = 0; l < arch.layers.size(); ++l) {
    const LayerConfig& layer = arch.layers[l];
    const EgLayer& from = network.layers[l];
    for (Index unit = 0; unit < layer.outputs; ++unit) {
      double* row = &network.layers[l + 1].weights[unit * from.feeds()];
      double bias = weights[layer.bias_offset() + unit];
      for (Index i = 0; i < layer.inputs; ++i) {
        const Scale scale = l == 0 && i < from.units ? scales[i] : kAsIs;
        double& own = row[from.column(i)];
        if (const Index weight = layer.offset + unit * layer.inputs + i; is_free(weight))
          own = scale.spread > 0 ? weights[weight] / scale.spread : 0;
        bias -= own * scale.center;
      }
      if (is_free(layer.bias_offset() + unit)) row[from.units] = bias / from.bias;
    }
  }
  // The weights now suit the biases as they are, so a reset must not change those.
  // The saved context was that of other weights.
  for (EgLayer& layer : network.layers) {
    layer.bias_after_reset = layer.bias;
    std::ranges::fill(layer.context, 0);
  }
  return network;
}

}  // namespace shoal
