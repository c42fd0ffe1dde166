#include "plan/plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shoal {

Plan Plan::make(Volume inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads) {
  Plan plan{.layers = {}, .heads = std::move(heads)};
  const auto add = [&](const LayerSpec& spec) {
    plan.layers.push_back(
        LayerPlan::make(spec, plan.layers.empty() ? 0 : plan.layers.back().end(), inputs));
  };
  std::ranges::for_each(hidden, add);
  Index outputs = 0;
  for (const Head& head : plan.heads) outputs += head.outputs;
  add({outputs, plan.heads.front().loss == Loss::sharpe ? Activation::tanh : Activation::linear});
  return plan;
}

bool Plan::is_dense() const {
  return std::ranges::count(layers, LayerKind::dense, &LayerPlan::kind) == std::ssize(layers);
}

bool Plan::has(LayerKind kind) const {
  return std::ranges::count(layers, kind, &LayerPlan::kind) > 0;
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
  Index work = weights() - skip_offset();
  for (const LayerPlan& layer : layers) work += layer.work();
  return work;
}

Index Plan::training_work() const {
  // No gradient flows back to the inputs.
  const auto first =
      std::ranges::find_if(layers, [](const LayerPlan& layer) { return layer.end() > 0; });
  return 3 * forward_work() - first->work() - (weights() - skip_offset());
}

double sharpe_ratio(double weight, double sum, double squares) {
  if (weight == 0) return 0;
  const double mean = sum / weight;
  const double variance = squares / weight - mean * mean;
  constexpr double kRounding = 1e-5;  // Of sums in float32.
  return variance <= kRounding * mean * mean ? 0 : mean / std::sqrt(variance);
}

}  // namespace shoal
