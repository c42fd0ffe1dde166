#include "backend/gpu/nets/fused_layout.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "backend/gpu/nets/orders.h"

namespace shoal {
namespace {

/// Of a matrix for tensor cores.
constexpr Index kBlockUnits = 16;
constexpr Index kBlockInputs = 8;

/// With tensor cores, a thread has its weights' gradients in registers. With few enough, their
/// slots fit there too.
constexpr Index kMostOwnWeights = 112;
constexpr Index kMostOwnWeightsWithSlots = 56;

}  // namespace

FusedLayout::FusedLayout(const Architecture& arch, Index tile, Index threads, TensorCores cores)
    : tile(tile), pitch(tile + 4), threads(threads), cores(cores) {
  Index in = take(arch.fields() * pitch);
  for (const LayerConfig& layer : arch.layers) {
    // The loss overwrites the last layer's outputs before their derivative is needed.
    const bool keeps = &layer == &arch.layers.back() ? layer.activation.kind != Activation::linear
                                                     : layer.activation.derivative_needs_input();
    const Index out = take(layer.outputs * pitch);
    stages.push_back(
        {layer, true, std::exchange(in, out), out, keeps ? take(layer.outputs * pitch) : kNowhere});
  }
  if (arch.skip) {
    const LayerConfig skip{
        .inputs = arch.inputs(), .outputs = arch.outputs(), .offset = arch.skip_offset()};
    stages.push_back({skip, false, 0, in, kNowhere});
  }
  for (Index end = 0; Stage & stage : stages) {
    stage.matrix = end;
    shape_matrix(stage);
    end = stage.end;
  }
  part = take(round_up(sizeof(order::Part) / sizeof(float), 4));
  shares = take(threads + (cores ? 8 : 4));
  weights = take(padded());
  drawn = take(4 * threads);
  if (!cores) {
    gradient = take(padded());
    return;
  }
  // The gradients come after all deltas, and need the hidden layers' outputs.
  for (Stage& stage : std::span(stages).first(arch.layers.size() - 1))
    stage.delta =
        stage.derivatives != kNowhere ? stage.derivatives : take(stage.layer.outputs * pitch);
  zeros = take(pitch);
  ones = take(pitch);
}

Index FusedLayout::take(Index count) {
  return std::exchange(floats, floats + count);
}

void FusedLayout::shape_matrix(Stage& stage) const {
  const LayerConfig& layer = stage.layer;
  if (!cores) {
    stage.pitch = round_up(layer.inputs + 1, 4) | 4;
    stage.end = stage.matrix + stage.pitch * layer.outputs;
    return;
  }
  // The grid of warps with the least padding. Of equals the tallest, which reads the fewest deltas.
  const Index warps = threads / 32;
  stage.end = std::numeric_limits<Index>::max();
  for (Index down = warps; down >= 1; down /= 2) {
    const Index inputs =
        round_up(layer.inputs + (stage.has_bias ? 1 : 0), warps / down * kBlockInputs);
    const Index end = stage.matrix + inputs * round_up(layer.outputs, down * kBlockUnits);
    if (end >= stage.end) continue;
    stage.end = end;
    stage.pitch = inputs / kBlockInputs;
    stage.warps_down = down;
  }
}

std::optional<FusedLayout> FusedLayout::fit(const Architecture& arch, Index local_bytes,
                                            TensorCores cores) {
  const Index widest = std::ranges::max(arch.layers, {}, &LayerConfig::outputs).outputs;
  for (const Index tile : {64, 32, 16}) {
    FusedLayout own(arch, tile, 128, cores);
    const Index padded = own.padded();
    if (!cores) {
      own = {arch, tile,
             padded > 2560 || widest > 64  ? 256
             : padded > 512 || widest > 16 ? 128
                                           : 64,
             cores};
    } else if (2 * own.bytes() > local_bytes || padded > kMostOwnWeightsWithSlots * own.threads) {
      // A multiprocessor needs eight warps. Two groups of four wait less than one of eight.
      own = {arch, tile, 256, cores};
      if (own.padded() > kMostOwnWeights * own.threads) return std::nullopt;
    }
    if (own.bytes() <= local_bytes) return own;
  }
  return std::nullopt;
}

}  // namespace shoal
