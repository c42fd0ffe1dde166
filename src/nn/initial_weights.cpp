#include "nn/initial_weights.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace shoal {
namespace {

double live_count(const std::vector<bool>& live) {
  return static_cast<double>(std::max<Index>(1, std::ranges::count(live, true)));
}

/// Which columns of the matrix of a layer that sees the net's inputs meet some that are live.
std::vector<bool> live_columns(const LayerConfig& layer, const std::vector<bool>& live) {
  if (layer.kind == LayerKind::dense) return {live.begin(), live.begin() + layer.inputs};
  std::vector<bool> channels(layer.scan.in.channels);
  for (Index input = 0; input < layer.inputs / layer.along.taps; ++input) {
    if (live[input]) channels[layer.scan.in.channel_of(input)] = true;
  }
  std::vector<bool> columns;
  for (const bool channel : channels) columns.insert(columns.end(), layer.scan.taps(), channel);
  return columns;
}

template <class Visit>
void for_each_cell_bound(const LayerConfig& layer, const std::vector<bool>& columns,
                         const Visit& visit) {
  const CellConfig& cell = layer.cell;
  // PyTorch's bound, but many inputs must not saturate the gates.
  const double bound = 1 / std::sqrt(static_cast<double>(cell.units));
  const double input_bound = std::min(0.5, 1 / std::sqrt(live_count(columns)));
  for (Index place = layer.offset; place < layer.end(); ++place) {
    const Index own = (place - layer.offset) % cell.weights();
    if (own >= cell.feedback_offset()) {
      visit(place, bound);
    } else if (columns[own % cell.inputs]) {
      visit(place, input_bound);
    }
  }
}

/// Spreads the units' memories from a step or two up to `memory` steps, by the biases of their
/// gates (Tallec and Ollivier, 2018). What a unit lets in matches what it forgets.
void spread_memories(const CellConfig& cell, Index memory, float* biases) {
  for (Index unit = 0; unit < cell.units; ++unit) {
    // Half of them get the longest.
    const double rank =
        std::min(1.0, 2 * static_cast<double>(unit + 1) / static_cast<double>(cell.units));
    const auto bias = static_cast<float>(rank * std::log(static_cast<double>(memory)));
    if (cell.kind == Cell::lstm || !cell.has_feedback()) biases[unit] -= bias;
    if (cell.kind == Cell::lstm || cell.kind == Cell::gru) biases[cell.units + unit] += bias;
  }
}

/// Calls visit(place, bound of its random start) for each of the layers' weights that has one.
template <class Visit>
void for_each_bound(const Architecture& arch, const std::vector<bool>& live, const Visit& visit) {
  const auto mixes = [](const LayerConfig& layer) {
    return layer.kind == LayerKind::dense || layer.kind == LayerKind::convolution;
  };
  const bool deep = std::ranges::count_if(arch.layers, mixes) > 4;
  bool past_inputs = false;
  for (const LayerConfig& layer : arch.layers) {
    const bool first = !past_inputs;
    past_inputs = past_inputs || layer.kind != LayerKind::dropout;
    if (layer.kind == LayerKind::recurrent) {
      for_each_cell_bound(
          layer, first ? live_columns(layer, live) : std::vector(layer.cell.inputs, true), visit);
    }
    if (!mixes(layer)) continue;
    const Index fan_in = layer.fan_in();
    const auto columns = first ? live_columns(layer, live) : std::vector<bool>();
    const double bound = 1 / std::sqrt(first ? live_count(columns) : static_cast<double>(fan_in));
    // Rectifiers learn best from small weights. Saturating units, and deep nets, need their
    // input's variance kept.
    const bool saturates =
        layer.activation == Activation::tanh || layer.activation == Activation::sigmoid;
    const double weight_bound = saturates || deep ? std::numbers::sqrt3 * bound : bound;
    Index place = layer.offset;
    while (place < layer.bias_offset()) {
      for (Index column = 0; column < fan_in; ++column, ++place) {
        if (!first || columns[column]) visit(place, weight_bound);
      }
    }
    while (place < layer.end()) visit(place++, bound);
  }
}

}  // namespace

std::vector<float> initial_weights(const Architecture& arch, std::uint64_t seed,
                                   const std::vector<bool>& live, Index memory) {
  std::vector<float> weights(arch.weights());
  RandomStream random(seed, Draw::weights);
  for_each_bound(arch, live, [&](Index weight, double bound) {
    weights[weight] = static_cast<float>(bound * (2 * random.uniform() - 1));
  });
  for (const LayerConfig& layer : arch.layers) {
    if (layer.kind == LayerKind::layer_norm)
      std::fill_n(weights.begin() + layer.offset, layer.outputs, 1.0F);
    for (Index way = 0; way < layer.directions; ++way) {
      spread_memories(
          layer.cell, memory > 0 ? memory : layer.scan.in.width,
          &weights[layer.offset + way * layer.cell.weights() + layer.cell.bias_offset()]);
    }
  }
  return weights;
}

std::vector<float> weight_scales(const Architecture& arch, const std::vector<bool>& live) {
  std::vector<float> scales(arch.weights());
  for_each_bound(arch, live, [&](Index weight, double bound) {
    scales[weight] = static_cast<float>(bound / std::numbers::sqrt3);
  });
  constexpr float kNormScale = 0.1F;  // Gains and biases do not start at random, but may move.
  for (const LayerConfig& layer : arch.layers) {
    if (layer.kind == LayerKind::layer_norm)
      std::fill(scales.begin() + layer.offset, scales.begin() + layer.end(), kNormScale);
  }
  // The skip starts at zero, and then grows as an output layer on the inputs would.
  const std::vector<bool> skipping(live.end() - arch.skip_inputs(), live.end());
  const auto skip_scale = static_cast<float>(1 / std::sqrt(3 * live_count(skipping)));
  for (Index i = 0; i < arch.weights() - arch.skip_offset(); ++i)
    scales[arch.skip_offset() + i] = skipping[i % arch.skip_inputs()] ? skip_scale : 0;
  for (const Index weight : arch.held) scales[weight] = 0;
  return scales;
}

}  // namespace shoal
