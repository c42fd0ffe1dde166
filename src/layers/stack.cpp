#include "layers/stack.h"

#include <algorithm>
#include <utility>

#include "layers/convolution.h"
#include "layers/dense.h"
#include "layers/dropout.h"
#include "layers/layer_norm.h"
#include "layers/pool.h"
#include "layers/recurrent.h"

namespace shoal {
namespace {

/// Whether layer `i` is a convolution whose activation can wait until after the next layer, where
/// it has fewer units. Nothing then needs the convolution's sums once they are pooled.
bool feeds_max_pool(const Plan& plan, std::size_t i) {
  const Activation f = plan.layers[i].activation.kind;
  const bool keeps_order = f != Activation::gelu && f != Activation::silu;
  return plan.layers[i].kind == LayerKind::convolution && keeps_order &&
         i + 1 < plan.layers.size() && plan.layers[i + 1].kind == LayerKind::max_pool;
}

std::unique_ptr<Layer> make_layer(const LayerPlan& layer, std::uint32_t salt, TileStore& tiles,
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

Stack make_stack(const Plan& plan, TileStore& tiles, Footing footing) {
  Index delta_units = footing.to_inputs ? plan.inputs() : 0;
  Index pooled_units = 0;
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    Index& most = feeds_max_pool(plan, i) ? pooled_units : delta_units;
    most = std::max(most, plan.layers[i].outputs);
  }
  const Tile delta = tiles.make(delta_units);
  const Tile unpooled = pooled_units > 0 ? tiles.make(pooled_units) : Tile{};

  Stack stack;
  auto& layers = stack.layers;
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    LayerPlan layer = plan.layers[i];
    const auto depth = static_cast<std::uint32_t>(footing.below + i);
    // A recipe's dropout acts on the hidden units that a dense layer takes.
    if (layer.kind == LayerKind::dense && depth > 0)
      layers.push_back(std::make_unique<Dropout>(layer.inputs, depth, tiles));
    const bool passes_back = layer.offset > 0 || footing.to_inputs;
    if (!passes_back) stack.first_trained = std::ssize(layers);
    const Tile input_delta = passes_back ? delta : Tile{};
    if (!feeds_max_pool(plan, i)) {
      layers.push_back(make_layer(layer, depth, tiles, input_delta));
      continue;
    }
    LayerPlan pool = plan.layers[++i];
    std::swap(layer.activation, pool.activation);
    layers.push_back(std::make_unique<Convolution>(layer, tiles, input_delta, unpooled));
    layers.push_back(std::make_unique<Pool>(pool, tiles, unpooled));
  }
  return stack;
}

}  // namespace shoal
