#include "layers/network.h"

#include <algorithm>

#include "layers/dense.h"
#include "layers/dropout.h"
#include "layers/skip.h"

namespace shoal {

Network::Network(const Ops& ops, const Plan& plan, Index nets, Index rows)
    : ops_(ops),
      plan_(plan),
      tiles_(ops, nets, rows),
      batch_(tiles_.make_shared(plan.inputs() + plan.targets() + 1)) {
  output_delta_.tile = tiles_.make(plan.outputs());
  const Tile delta = tiles_.make(std::ranges::max(plan.layers, {}, &LayerPlan::outputs).outputs);
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    const LayerPlan& layer = plan.layers[i];
    if (i > 0) layers_.push_back(std::make_unique<Dropout>(layer.inputs, i, tiles_));
    layers_.push_back(std::make_unique<Dense>(layer, tiles_, i > 0 ? delta : Tile{}));
  }
  if (plan.skip) layers_.push_back(std::make_unique<Skip>(plan, batch_));
}

const Tile& Network::run(const Pass& pass, const RowSource& source, std::span<const Index> rows,
                         std::span<const Index> next_rows, float scale, std::span<double> losses) {
  source.fill(ops_, rows, batch_);
  const Tile* outputs = &batch_;
  const std::size_t portion =
      next_rows.size() / (layers_.size() * (pass.gradient != nullptr ? 2 : 1)) + 1;
  const auto fetch_some = [&] {
    const auto some = next_rows.first(std::min(portion, next_rows.size()));
    if (!some.empty()) source.prefetch(some);
    next_rows = next_rows.subspan(some.size());
  };
  for (const auto& layer : layers_) {
    fetch_some();
    outputs = &layer->forward(ops_, pass, *outputs);
  }

  Truth truth{batch_.from_unit(plan_.inputs()), batch_.from_unit(plan_.inputs() + plan_.targets()),
              scale};
  Index unit = 0;
  for (const Head& head : plan_.heads) {
    ops_.loss({pass.nets, head.outputs, pass.rows}, head, outputs->from_unit(unit), truth,
              output_delta_.tile.from_unit(unit), losses);
    truth.targets = truth.targets.from_unit(1);
    unit += head.outputs;
  }

  if (pass.gradient != nullptr) {
    const Delta* delta = &output_delta_;
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
      fetch_some();
      delta = &layers_[i]->backward(ops_, pass, *delta);
    }
  }
  return *outputs;
}

}  // namespace shoal
