#include "plan/plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shoal {

namespace {

bool is_recurrent(const LayerSpec& layer) {
  return layer.kind == LayerKind::recurrent;
}

bool takes_steps(const LayerSpec& layer) {
  return is_recurrent(layer) || has_window(layer.kind);
}

void check_reach(std::span<const LayerSpec> hidden, Reach reach) {
  if (reach != Reach::row && std::ranges::none_of(hidden, is_recurrent)) {
    fail_usage("{} needs a recurrent layer in --net, such as lstm:32 or gru:32",
               reach == Reach::series ? "--lags all" : "--sequence");
  }
  if (reach == Reach::sequence &&
      !is_recurrent(*std::find_if(hidden.rbegin(), hidden.rend(), takes_steps)))
    fail_usage("with --sequence, a recurrent layer sums up the steps; put convolutions before it");
}

}  // namespace

Plan Plan::make(Volume inputs, std::span<const LayerSpec> hidden, std::vector<Head> heads,
                Reach reach) {
  Plan plan{.layers = {}, .heads = std::move(heads), .reach = reach};
  if (!plan.labels_steps()) {
    check_reach(hidden, reach);
  } else if (reach != Reach::sequence || plan.targets() > 1) {
    fail_usage("--loss ctc needs --task ctc, and one target");
  }
  const auto add = [&](LayerSpec spec) {
    const Index offset = plan.layers.empty() ? 0 : plan.layers.back().end();
    if (plan.reads_steps())
      return plan.layers.push_back(
          LayerPlan::make_for_steps(spec, offset, inputs, reach == Reach::series));
    const auto later = hidden.subspan(std::min(hidden.size(), plan.layers.size() + 1));
    // Below a recurrent layer, a dense one acts on each step.
    if (spec.kind == LayerKind::dense && inputs.axes == 1 &&
        std::ranges::any_of(later, is_recurrent))
      spec.kind = LayerKind::convolution;
    plan.layers.push_back(
        LayerPlan::make(spec, offset, inputs, std::ranges::any_of(later, takes_steps)));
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
  Index count = layers.front().inputs + side;
  for (const LayerPlan& layer : layers) {
    const CellPlan& cell = layer.cell;
    count += layer.outputs + layer.cell_steps() * (cell.inputs + (cell.notes() + 2) * cell.units);
  }
  return count;
}

Index Plan::carried() const {
  Index count = 0;
  for (const LayerPlan& layer : layers) count += layer.carried();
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
  const Index unneeded =
      first->work() - first->cell_steps() * first->cell.sums() * first->cell.feedback();
  return 3 * forward_work() - unneeded - (weights() - skip_offset());
}

double sharpe_ratio(double weight, double sum, double squares) {
  if (weight == 0) return 0;
  const double mean = sum / weight;
  const double variance = squares / weight - mean * mean;
  constexpr double kRounding = 1e-5;  // Of sums in float32.
  return variance <= kRounding * mean * mean ? 0 : mean / std::sqrt(variance);
}

}  // namespace shoal
