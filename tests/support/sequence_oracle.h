#pragma once

#include <algorithm>
#include <utility>

#include "support/reference_cells.h"
#include "support/reference_layers.h"

namespace shoal::test {

/// The oracle's way through one sequence. Every layer runs on every step.
class SequenceOracle {
 public:
  SequenceOracle(const Architecture& arch, const Vector& weights, Vector inputs)
      : arch_(arch), weights_(weights), steps_(std::ssize(inputs) / arch.step_inputs()) {
    values_.push_back(std::move(inputs));
    for (const LayerConfig& layer : arch.layers) {
      Vector& sums = sums_.emplace_back();
      if (layer.directions > 0) sums = reference_cells(layer, weights, values_.back());
      for (Index step = 0; step < steps_ && layer.directions == 0; ++step) {
        const Vector own = reference_sums(layer, weights, seen(layer, values_.back(), step));
        sums.insert(sums.end(), own.begin(), own.end());
      }
      Vector& out = values_.emplace_back(sums);
      for (double& value : out) value = reference_activation(layer.activation.kind, value);
      turn_summary(layer, out);
    }
  }

  [[nodiscard]] Vector outputs(Index step) const {
    const auto first = values_.back().begin() + step * arch_.outputs();
    return {first, first + arch_.outputs()};
  }

  void carry_back(Vector delta, Index bptt, Vector& gradient) const {
    for (Index l = std::ssize(arch_.layers) - 1; l >= 0; --l) {
      const LayerConfig& layer = arch_.layers[l];
      turn_summary(layer, delta);
      if (layer.directions > 0) {
        delta = reference_cells_back(layer, weights_, values_[l], delta, gradient, bptt);
        continue;
      }
      for (std::size_t i = 0; i < delta.size(); ++i)
        delta[i] *= reference_derivative(layer.activation.kind, sums_[l][i]);
      Vector below(values_[l].size());
      for (Index step = 0; step < steps_; ++step) {
        const auto first = delta.begin() + step * layer.outputs;
        const Vector own = reference_carry_back(layer, weights_, seen(layer, values_[l], step),
                                                {first, first + layer.outputs}, gradient);
        for_each_seen(layer, step, [&](Index input, Index place) { below[place] += own[input]; });
      }
      delta = std::move(below);
    }
  }

 private:
  template <class Visit>
  void for_each_seen(const LayerConfig& layer, Index step, const Visit& visit) const {
    const Index units = layer.inputs / layer.along.taps;
    for (Index input = 0; input < layer.inputs; ++input) {
      const Index from = step + input / units * layer.along.dilation - layer.along.before;
      if (from >= 0 && from < steps_) visit(input, from * units + input % units);
    }
  }

  [[nodiscard]] Vector seen(const LayerConfig& layer, const Vector& in, Index step) const {
    Vector inputs(layer.inputs);
    for_each_seen(layer, step, [&](Index input, Index place) { inputs[input] = in[place]; });
    return inputs;
  }

  /// The last recurrent layer's second direction ends at the first step, and is read at the last.
  void turn_summary(const LayerConfig& layer, Vector& values) const {
    const auto is_recurrent = [](const LayerConfig& other) { return other.directions > 0; };
    if (arch_.labels_steps() || layer.directions < 2 ||
        std::any_of(&layer + 1, &arch_.layers.back(), is_recurrent))
      return;
    for (Index unit = layer.cell.units; unit < layer.outputs; ++unit)
      std::swap(values[unit], values[(steps_ - 1) * layer.outputs + unit]);
  }

  const Architecture& arch_;
  const Vector& weights_;
  Index steps_;
  std::vector<Vector> values_;
  std::vector<Vector> sums_;
};

}  // namespace shoal::test
