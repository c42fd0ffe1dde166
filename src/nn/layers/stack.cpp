#include "nn/layers/stack.h"

#include <algorithm>
#include <utility>

#include "nn/layers/convolution.h"
#include "nn/layers/dense.h"
#include "nn/layers/dropout.h"
#include "nn/layers/layer_norm.h"
#include "nn/layers/pool.h"
#include "nn/layers/recurrent.h"

namespace shoal {
namespace {

/// Whether layer `i` is a convolution whose activation can wait until after the next layer, where
/// it has fewer units. Nothing then needs the convolution's sums once they are pooled.
bool feeds_max_pool(const Architecture& arch, std::size_t i) {
  const Activation f = arch.layers[i].activation.kind;
  const bool keeps_order = f != Activation::gelu && f != Activation::silu;
  return arch.layers[i].kind == LayerKind::convolution && keeps_order &&
         i + 1 < arch.layers.size() && arch.layers[i + 1].kind == LayerKind::max_pool;
}

std::unique_ptr<Layer> make_layer(const LayerConfig& layer, std::uint32_t salt, TileStore& tiles,
                                  Tile input_delta) {
  if (layer.kind == LayerKind::dense) return std::make_unique<Dense>(layer, tiles, input_delta);
  if (layer.kind == LayerKind::convolution)
    return std::make_unique<Convolution>(layer, tiles, input_delta, Tile{});
  if (layer.kind == LayerKind::recurrent)
    return std::make_unique<Recurrent>(layer, tiles, input_delta);
  if (is_pooling(layer.kind)) return std::make_unique<Pool>(layer, tiles, input_delta);
  if (layer.kind == LayerKind::layer_norm)
    return std::make_unique<LayerNorm>(layer, tiles, input_delta);
  return std::make_unique<Dropout>(layer.inputs, salt, tiles, layer.share);
}

}  // namespace

Stack make_stack(const Architecture& arch, TileStore& tiles, StackOptions options) {
  Index delta_units = options.to_inputs ? arch.inputs() : 0;
  Index pooled_units = 0;
  for (std::size_t i = 0; i < arch.layers.size(); ++i) {
    Index& most = feeds_max_pool(arch, i) ? pooled_units : delta_units;
    most = std::max(most, arch.layers[i].outputs);
  }
  const Tile delta = tiles.make(delta_units);
  const Tile unpooled = pooled_units > 0 ? tiles.make(pooled_units) : Tile{};

  Stack stack;
  auto& layers = stack.layers;
  for (std::size_t i = 0; i < arch.layers.size(); ++i) {
    LayerConfig layer = arch.layers[i];
    const auto depth = static_cast<std::uint32_t>(options.below + i);
    // OptimizerConfig::dropout acts on the hidden units that a dense layer takes.
    if (layer.kind == LayerKind::dense && depth > 0)
      layers.push_back(std::make_unique<Dropout>(layer.inputs, depth, tiles));
    const bool passes_back = layer.offset > 0 || options.to_inputs;
    if (!passes_back) stack.first_trained = std::ssize(layers);
    const Tile input_delta = passes_back ? delta : Tile{};
    if (!feeds_max_pool(arch, i)) {
      layers.push_back(make_layer(layer, depth, tiles, input_delta));
      continue;
    }
    LayerConfig pool = arch.layers[++i];
    std::swap(layer.activation, pool.activation);
    layers.push_back(std::make_unique<Convolution>(layer, tiles, input_delta, unpooled));
    layers.push_back(std::make_unique<Pool>(pool, tiles, unpooled));
  }
  return stack;
}

}  // namespace shoal
