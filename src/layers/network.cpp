#include "layers/network.h"

#include <algorithm>
#include <array>

#include "layers/dense.h"
#include "layers/dropout.h"

namespace shoal {

Network::Network(const Ops& ops, const Plan& plan, Index nets, Index rows)
    : ops_(ops),
      plan_(plan),
      tiles_(ops, nets, rows),
      batch_(tiles_.make_shared(plan.inputs() + plan.targets() + 1)) {
  // A layer reads one delta and writes the next, so two tiles serve any depth.
  const Index widest = std::ranges::max(plan.layers, {}, &LayerPlan::outputs).outputs;
  const std::array deltas{tiles_.make(widest), tiles_.make(widest)};
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    const LayerPlan& layer = plan.layers[i];
    if (i > 0) layers_.push_back(std::make_unique<Dropout>(layer.inputs, i, tiles_));
    layers_.push_back(std::make_unique<Dense>(layer, tiles_, i > 0 ? deltas[i % 2] : Tile{}));
  }
  output_delta_ = deltas[plan.layers.size() % 2];
}

Tile Network::run(const Pass& pass, const RowSource& source, std::span<const Index> rows,
                  float scale, std::span<double> losses) {
  source.fill(ops_, rows, batch_);
  Tile outputs = batch_;
  for (const auto& layer : layers_) outputs = layer->forward(ops_, pass, outputs);

  Truth truth{batch_.from_unit(plan_.inputs()), batch_.from_unit(plan_.inputs() + plan_.targets()),
              scale};
  Index unit = 0;
  for (const Head& head : plan_.heads) {
    ops_.loss({pass.nets, head.outputs, pass.rows}, head, outputs.from_unit(unit), truth,
              output_delta_.from_unit(unit), losses);
    truth.targets = truth.targets.from_unit(1);
    unit += head.outputs;
  }

  if (pass.gradient != nullptr) {
    Tile delta = output_delta_;
    for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
      delta = (*layer)->backward(ops_, pass, delta);
    }
  }
  return outputs;
}

}  // namespace shoal
