#include "model/table/dense_row.h"

#include <algorithm>

namespace shoal {

bool DenseRow::suits(const Architecture& arch) {
  return !arch.skip && !arch.reads_steps() &&
         std::ranges::all_of(arch.layers, [](const LayerConfig& layer) {
           return layer.kind == LayerKind::dropout ||
                  (layer.kind == LayerKind::dense && !layer.activation.joins_units());
         });
}

DenseRow::DenseRow(const CpuOps& ops, const Architecture& arch, std::span<const float> weights)
    : ops_(ops) {
  for (const LayerConfig& layer : arch.layers) {
    if (layer.kind == LayerKind::dropout) continue;
    const Index stride = tile_stride(layer.outputs);
    const Index floats = (layer.inputs + 3) * stride;
    layers_.push_back(
        {layer.inputs, layer.outputs, layer.activation, stride, ops.allocate(floats)});
    float* const turned = layers_.back().memory.get();
    ops.clear(turned, floats);
    for (Index unit = 0; unit < layer.outputs; ++unit) {
      for (Index input = 0; input < layer.inputs; ++input)
        turned[input * stride + unit] = weights[layer.offset + unit * layer.inputs + input];
      turned[layer.inputs * stride + unit] = weights[layer.bias_offset() + unit];
    }
  }
}

std::span<const float> DenseRow::run(const float* inputs) {
  for (const Layer& layer : layers_) {
    const Extent extent{.units = 1, .rows = layer.outputs};
    const Tile turned{layer.memory.get(), layer.stride};
    const Tile sums = turned.from_unit(layer.inputs + 1);
    std::copy_n(turned.from_unit(layer.inputs).data, layer.stride, sums.data);
    ops_.product(extent, layer.inputs, {.data = inputs, .column_stride = 1, .add = true}, turned,
                 sums);
    inputs = sums.data;
    if (layer.activation.kind == Activation::linear) continue;
    ops_.activate(extent, layer.activation, sums, sums.from_unit(1));
    inputs = sums.from_unit(1).data;
  }
  return {inputs, static_cast<std::size_t>(layers_.back().outputs)};
}

}  // namespace shoal
