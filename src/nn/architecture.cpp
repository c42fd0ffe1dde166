#include "nn/architecture.h"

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
    fail_usage("with --sequence, a recurrent layer must come after any convolutions");
}

}  // namespace

Architecture Architecture::make(Volume inputs, std::span<const LayerSpec> hidden,
                                std::vector<Head> heads, Reach reach) {
  Architecture arch{.layers = {}, .heads = std::move(heads), .reach = reach};
  if (!arch.labels_steps()) {
    check_reach(hidden, reach);
  } else if (reach != Reach::sequence || arch.targets() > 1) {
    fail_usage("--loss ctc needs --task ctc, and one target");
  }
  const auto add = [&](LayerSpec spec) {
    const Index offset = arch.layers.empty() ? 0 : arch.layers.back().end();
    if (arch.reads_steps())
      return arch.layers.push_back(
          LayerConfig::make_for_steps(spec, offset, inputs, reach == Reach::series));
    const auto later = hidden.subspan(std::min(hidden.size(), arch.layers.size() + 1));
    // Below a recurrent layer, a dense one acts on each step.
    if (spec.kind == LayerKind::dense && inputs.axes == 1 &&
        std::ranges::any_of(later, is_recurrent))
      spec.kind = LayerKind::convolution;
    arch.layers.push_back(
        LayerConfig::make(spec, offset, inputs, std::ranges::any_of(later, takes_steps)));
  };
  std::ranges::for_each(hidden, add);
  Index outputs = 0;
  for (const Head& head : arch.heads) outputs += head.outputs;
  add({outputs, arch.heads.front().loss == Loss::sharpe ? Activation::tanh : Activation::linear});
  return arch;
}

bool Architecture::is_dense() const {
  return std::ranges::count(layers, LayerKind::dense, &LayerConfig::kind) == std::ssize(layers);
}

bool Architecture::has(LayerKind kind) const {
  return std::ranges::count(layers, kind, &LayerConfig::kind) > 0;
}

Index Architecture::units() const {
  Index count = layers.front().inputs + side;
  for (const LayerConfig& layer : layers) {
    const CellConfig& cell = layer.cell;
    count += layer.outputs + layer.cell_steps() * (cell.inputs + (cell.saved() + 2) * cell.units);
  }
  return count;
}

Index Architecture::carried() const {
  Index count = 0;
  for (const LayerConfig& layer : layers) count += layer.carried();
  return count;
}

Index Architecture::loss_sums() const {
  Index count = 1;
  for (const Head& head : heads) count += head.own_sums();
  return count;
}

Index Architecture::equal_heads(Index first) const {
  const Head& head = heads[first];
  if (head.own_sums() > 0 || head.loss == Loss::mixture) return 1;
  const auto from = heads.begin() + first;
  return std::find_if(from, heads.end(), [&](const Head& next) { return next != head; }) - from;
}

double Architecture::mean_loss(std::span<const double> sums, Index rows) const {
  double loss = sums.front() / static_cast<double>(rows * targets());
  for (sums = sums.subspan(1); !sums.empty(); sums = sums.subspan(3))
    loss -= sharpe_ratio(sums[0], sums[1], sums[2]) / static_cast<double>(targets());
  return loss;
}

Index Architecture::forward_work() const {
  Index work = weights() - skip_offset();
  for (const LayerConfig& layer : layers) work += layer.work();
  return work - saved_work();
}

Index Architecture::training_work() const {
  // No gradient flows back to the inputs.
  const auto first =
      std::ranges::find_if(layers, [](const LayerConfig& layer) { return layer.end() > 0; });
  const Index unneeded = first->work() - saved_work() -
                         first->cell_steps() * first->cell.sums() * first->cell.feedback();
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
