#include "model/members/encog/encog_stepper.h"

#include <algorithm>

#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_precision.h"

namespace shoal {

EncogStepper::EncogStepper(const EgNetwork& network)
    : cell_(network, encog_architecture(network)),
      inputs_(network.layers.front().units),
      outputs_(network.layers.back().units) {
  cell_.load(encog_weights(network));
  const EgLayer& from = network.layers[0];
  const EgLayer& to = network.layers[1];
  for (Index unit = 0; unit < to.units; ++unit)
    biases_.push_back(from.has_bias ? to.weights[unit * from.feeds() + from.units] * from.bias : 0);
  for (Index i = 0; i < from.units; ++i) {
    for (Index unit = 0; unit < to.units; ++unit)
      weights_.push_back(to.weights[unit * from.feeds() + i]);
  }
  std::vector<float> saved;
  for (const EgLayer& layer : network.layers) {
    for (const double value : layer.context) saved.push_back(nearest_float(value));
  }
  set_state(saved);
}

std::span<const float> EncogStepper::step(std::span<const double> inputs) {
  sums_ = biases_;
  const double* weight = weights_.data();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const double input = inputs[i];
    inputs_[i] = nearest_float(input);
    for (double& sum : sums_) sum += *weight++ * input;
  }
  std::ranges::transform(sums_, cell_.given_sums().begin(), nearest_float);
  cell_.run({.inputs = {inputs_.data(), 1}, .outputs = {outputs_.data(), 1}});
  return outputs_;
}

std::vector<float> EncogStepper::state() const {
  std::vector<float> values(cell_.state_size());
  cell_.read_state(values);
  return values;
}

void EncogStepper::set_state(std::span<const float> state) {
  if (std::ssize(state) != cell_.state_size()) {
    fail_usage("the state has {}, but the network has {}", count_of(std::ssize(state), "value"),
               count_of(cell_.state_size(), "context unit"));
  }
  cell_.write_state(state);
}

}  // namespace shoal
