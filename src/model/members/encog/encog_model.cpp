#include "model/members/encog/encog_model.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/members/encog/encog_precision.h"
#include "model/positional.h"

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

/// Whether some context unit gets an input, which must then be as it is.
bool copies_inputs(const EgNetwork& network) {
  for (Index l = 0; l < std::ssize(network.layers); ++l) {
    if (const EgRun run = network.copied(l);
        run.count > 0 && run.first + run.count > network.start(0))
      return true;
  }
  return false;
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

TrainedModel model_from_encog(EgNetwork network) {
  for (const EgLayer& layer : network.layers) {
    for (const double value : layer.context) to_float(value);
  }
  TrainedModel model = positional_fleet(encog_architecture(network), encog_weights(network));
  // Context units are no columns.
  model.schema.features.resize(network.layers.front().units);
  model.entries.front().scaling.inputs.resize(network.layers.front().units);
  model.encog = std::move(network);
  return model;
}

Entry encog_entry_for(const TrainedModel& model, const Encoder& encoder, bool training) {
  Entry entry = model.entries.front();
  const Architecture& arch = model.arch(entry);
  const auto held = std::ranges::lower_bound(arch.held, arch.layers.front().bias_offset());
  const bool centres = held == arch.held.end() || *held >= arch.layers.front().end();
  const Index inputs = model.encog->layers.front().units;
  entry.scaling.inputs = training && !copies_inputs(*model.encog)
                             ? encog_training_scales(encoder, inputs, centres)
                             : std::vector(inputs, kAsIs);
  entry.weights = encog_weights(*model.encog, entry.scaling.inputs);
  return entry;
}

void check_encog_device(const TrainedModel& model, bool on_gpu) {
  if (on_gpu && model.has_context())
    fail_usage(
        "an Encog network with context units takes one row after another, which only the CPU does; "
        "leave out --device");
}

std::vector<std::string> encog_doubts(const TrainedModel& model) {
  if (!model.encog) return {};
  for (const EgLayer& layer :
       std::span(model.encog->layers).first(model.encog->layers.size() - 1)) {
    if (layer.has_bias && layer.bias != layer.bias_after_reset) {
      return {fmt::format(
          "a bias unit of the network is {:g} in `output` but {:g} in `biasActivation`. The first "
          "holds, as in Encog until it resets the network, which it does to measure an error",
          layer.bias, layer.bias_after_reset)};
    }
  }
  return {};
}

}  // namespace shoal
