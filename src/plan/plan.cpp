#include "plan/plan.h"

#include <cmath>
#include <utility>

namespace shoal {

Plan Plan::make(Index inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads) {
  Plan plan{.layers = {}, .heads = std::move(heads)};
  Index offset = 0;
  const auto add = [&](Index outputs, Activation activation) {
    constexpr double kMostWeights = 0x1p48;
    if (static_cast<double>(offset) +
            static_cast<double>(inputs + 1) * static_cast<double>(outputs) >
        kMostWeights) {
      fail("a layer of {} x {} weights cannot fit in memory; use a smaller --net", inputs, outputs);
    }
    plan.layers.push_back({inputs, outputs, activation, offset});
    offset = plan.layers.back().end();
    inputs = outputs;
  };
  for (const LayerSpec& layer : hidden) add(layer.width, layer.activation);
  Index outputs = 0;
  for (const Head& head : plan.heads) outputs += head.outputs;
  add(outputs, plan.heads.front().loss == Loss::sharpe ? Activation::tanh : Activation::linear);
  return plan;
}

Index Plan::units() const {
  Index count = inputs();
  for (const LayerPlan& layer : layers) count += layer.outputs;
  return count;
}

Index Plan::loss_sums() const {
  Index count = 1;
  for (const Head& head : heads) count += head.own_sums();
  return count;
}

double Plan::mean_loss(std::span<const double> sums, Index rows) const {
  double loss = sums.front() / static_cast<double>(rows * targets());
  for (sums = sums.subspan(1); !sums.empty(); sums = sums.subspan(3))
    loss -= sharpe_ratio(sums[0], sums[1], sums[2]) / static_cast<double>(targets());
  return loss;
}

Index Plan::forward_work() const {
  Index work = weights();
  for (const LayerPlan& layer : layers) work -= layer.outputs;
  return work;
}

Index Plan::training_work() const {
  // No gradient flows back to the inputs.
  return 3 * forward_work() - inputs() * (layers.front().outputs + (skip ? outputs() : 0));
}

double sharpe_ratio(double weight, double sum, double squares) {
  if (weight == 0) return 0;
  const double mean = sum / weight;
  const double variance = squares / weight - mean * mean;
  constexpr double kRounding = 1e-5;  // Of sums in float32.
  return variance <= kRounding * mean * mean ? 0 : mean / std::sqrt(variance);
}

}  // namespace shoal
