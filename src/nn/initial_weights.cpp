#include "nn/initial_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/fail.h"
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

/// Visits the live weights of a row-major matrix at `first`.
template <class Visit>
void visit_matrix(Index first, Index rows, const std::vector<bool>& live, double bound,
                  const Visit& visit) {
  const Index columns = std::ssize(live);
  std::vector<std::pair<Index, Index>> runs;
  for (Index column = 0; column < columns; ++column) {
    if (!live[column]) continue;
    if (column == 0 || !live[column - 1]) runs.emplace_back(column, 0);
    ++runs.back().second;
  }
  if (runs.size() == 1 && runs.front().second == columns)
    return visit(first, rows * columns, bound);
  for (Index row = 0; row < rows; ++row) {
    for (const auto& [column, count] : runs) visit(first + row * columns + column, count, bound);
  }
}

template <class Visit>
void for_each_cell_bound(const LayerConfig& layer, const std::vector<bool>& columns,
                         const Visit& visit) {
  const CellConfig& cell = layer.cell;
  // PyTorch's bound, but many inputs must not saturate the gates.
  const double bound = 1 / std::sqrt(static_cast<double>(cell.units));
  const double input_bound = std::min(0.5, 1 / std::sqrt(live_count(columns)));
  for (Index first = layer.offset; first < layer.end(); first += cell.weights()) {
    visit_matrix(first, cell.feedback_offset() / cell.inputs, columns, input_bound, visit);
    visit(first + cell.feedback_offset(), cell.weights() - cell.feedback_offset(), bound);
  }
}

/// Spreads the units' memories from a step or two up to `memory` steps, by the biases of their
/// gates (Tallec and Ollivier, 2018). What a unit lets in matches what it forgets.
void spread_memories(const CellConfig& cell, Index memory, Index biases, InitialWeights& weights) {
  for (Index unit = 0; unit < cell.units; ++unit) {
    // Half of them get the longest.
    const double rank =
        std::min(1.0, 2 * static_cast<double>(unit + 1) / static_cast<double>(cell.units));
    const auto bias = static_cast<float>(rank * std::log(static_cast<double>(memory)));
    if (cell.kind == Cell::lstm || !cell.has_feedback()) weights.add(biases + unit, 1, -bias);
    if (cell.kind == Cell::lstm || cell.kind == Cell::gru)
      weights.add(biases + cell.units + unit, 1, bias);
  }
}

/// Calls visit(first, count, bound) for each run of the layers' weights that start at random.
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
    const auto columns = first ? live_columns(layer, live) : std::vector(fan_in, true);
    const double bound = 1 / std::sqrt(live_count(columns));
    // Rectifiers learn best from small weights. Saturating units, and deep nets, need their
    // input's variance kept.
    const bool saturates =
        layer.activation == Activation::tanh || layer.activation == Activation::sigmoid;
    const double weight_bound = saturates || deep ? std::numbers::sqrt3 * bound : bound;
    visit_matrix(layer.offset, (layer.bias_offset() - layer.offset) / fan_in, columns, weight_bound,
                 visit);
    visit(layer.bias_offset(), layer.end() - layer.bias_offset(), bound);
  }
}

}  // namespace

InitialWeights::InitialWeights(const Architecture& arch, std::uint64_t seed,
                               const std::vector<bool>& live, Index memory)
    : seed(seed), size(arch.weights()) {
  if (!std::in_range<std::int32_t>(size))
    fail("a net of {} weights is too large; use a smaller --net", size);
  std::int32_t drawn = 0;
  for_each_bound(arch, live, [&](Index first, Index count, double bound) {
    runs.push_back({static_cast<std::int32_t>(first), static_cast<std::int32_t>(count), drawn,
                    static_cast<float>(bound), 0});
    drawn += runs.back().count;
  });
  for (const LayerConfig& layer : arch.layers) {
    if (layer.kind == LayerKind::layer_norm) add(layer.offset, layer.outputs, 1);
    for (Index way = 0; way < layer.directions; ++way) {
      spread_memories(layer.cell, memory > 0 ? memory : layer.scan.in.width,
                      layer.offset + way * layer.cell.weights() + layer.cell.bias_offset(), *this);
    }
  }
}

void InitialWeights::scale_from(Index first, float factor) {
  for (Run& run : runs) {
    run.bound *= run.first >= first ? factor : 1;
    run.constant *= run.first >= first ? factor : 1;
  }
}

void InitialWeights::add(Index first, Index count, float constant) {
  runs.push_back(
      {static_cast<std::int32_t>(first), static_cast<std::int32_t>(count), 0, 0, constant});
}

/// The kernel `draw_weights` does the same.
std::vector<float> InitialWeights::values() const {
  std::vector<float> weights(size);
  std::array<std::uint32_t, 4> bits{};
  for (const Run& run : runs) {
    for (Index i = 0; i < run.count; ++i) {
      const Index draw = run.draw + i;
      if (run.bound != 0 && (i == 0 || draw % 4 == 0))
        bits = random_bits(seed, Draw::weights, draw / 4);
      const auto centred = static_cast<std::int32_t>(bits[draw % 4] ^ 0x80000000U);
      weights[run.first + i] +=
          run.bound != 0 ? run.bound * (static_cast<float>(centred) * 0x1p-31F) : run.constant;
    }
  }
  return weights;
}

std::vector<float> weight_scales(const Architecture& arch, const std::vector<bool>& live) {
  std::vector<float> scales(arch.weights());
  for_each_bound(arch, live, [&](Index first, Index count, double bound) {
    std::fill_n(scales.begin() + first, count, static_cast<float>(bound / std::numbers::sqrt3));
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
