#include "model/members/encog/encog_tiles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {

EncogTiles::EncogTiles(const Architecture& arch, Index inputs) : arch_(arch) {
  const auto make = [&](Index units) { return ops_.allocate(units * kStride); };
  layers_.push_back({inputs, make(arch.fields()), {}});
  Index widest = 0;
  for (std::size_t l = 0; l < arch.layers.size(); ++l) {
    const LayerConfig& layer = arch.layers[l];
    const Buffer values =
        make(l + 1 < arch.layers.size() ? arch.layers[l + 1].inputs : layer.outputs);
    layers_.push_back({layer.outputs, values,
                       layer.activation.derivative_needs_input() ? make(layer.outputs) : values});
    widest = std::max(widest, layer.outputs);
  }
  truth_ = make(arch.targets() + 1);
  delta_ = make(widest);
}

void EncogTiles::load(const RowSource& source, Index first, Index count) {
  rows_.resize(count);
  std::iota(rows_.begin(), rows_.end(), first);
  source.fill(ops_, rows_, inputs());
  // The context units take their place.
  std::copy_n(inputs().from_unit(layers_.front().count).data, (arch_.targets() + 1) * kStride,
              truth_.get());
}

double EncogTiles::weight() const {
  const Tile truth = tile(truth_);
  double sum = 0;
  for (Index row = 0; row < std::ssize(rows_); ++row) {
    Index target = 0;
    while (target < arch_.targets() && std::isnan(truth.from_unit(target).data[row])) ++target;
    if (target < arch_.targets()) sum += truth.from_unit(arch_.targets()).data[row];
  }
  return sum;
}

void EncogTiles::add_losses(std::span<double> sums, float scale) {
  const Tile truth = tile(truth_);
  std::span<double> own_sums = sums.subspan(1);
  for (Index t = 0; t < arch_.targets(); ++t) {
    const Head& head = arch_.heads[t];
    ops_.loss({1, 1, std::ssize(rows_)}, head, outputs().from_unit(t),
              {truth.from_unit(t), truth.from_unit(arch_.targets()), scale},
              tile(delta_).from_unit(t), head.own_sums() > 0 ? own_sums : sums);
    own_sums = own_sums.subspan(head.own_sums());
  }
}

void EncogTiles::backprop(const float* weights, Records contexts, std::span<double> sums,
                          float scale, float* gradient, bool add) {
  const Index rows = std::ssize(rows_);
  std::iota(rows_.begin(), rows_.end(), 0);
  for (std::size_t l = 0; l < arch_.layers.size(); ++l) {
    const LayerConfig& layer = arch_.layers[l];
    const Units& from = layers_[l];
    const Units& to = layers_[l + 1];
    contexts.fields = layer.inputs - from.count;
    if (contexts.fields > 0) ops_.gather(contexts, rows_, tile(from.values).from_unit(from.count));
    contexts.data += contexts.fields;
    const Extent extent{1, to.count, rows};
    const Matrix matrix{weights + layer.offset, layer.inputs, 1, 0, weights + layer.bias_offset()};
    ops_.product(extent, layer.inputs, matrix, tile(from.values), tile(to.sums));
    if (layer.activation.kind != Activation::linear)
      ops_.activate(extent, layer.activation, tile(to.sums), tile(to.values));
  }
  add_losses(sums, scale);
  for (Index l = std::ssize(arch_.layers) - 1; l >= 0; --l) {
    const LayerConfig& layer = arch_.layers[l];
    const Units& from = layers_[l];
    const Units& to = layers_[l + 1];
    const Extent extent{1, to.count, rows};
    ops_.activate_gradient(extent, layer.activation, tile(to.sums), tile(to.values),
                           {tile(delta_)});
    ops_.product_gradient(extent, layer.inputs, tile(to.values), tile(from.values),
                          {gradient + layer.offset, gradient + layer.bias_offset(), 0, add});
    if (l == 0) break;
    ops_.product(extent.with_units(from.count), to.count, {weights + layer.offset, 1, layer.inputs},
                 tile(to.values), tile(delta_));
  }
}

}  // namespace shoal
