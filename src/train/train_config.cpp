#include "train/train_config.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shoal {

void TrainConfig::check_layers() const {
  for (const LayerSpec& layer : hidden) {
    if (optim.optimizer == Optimizer::lm && layer.kind != LayerKind::dense)
      fail_usage("--optimizer lm is for dense layers, and the net has {}; use lbfgs or adam",
                 layer.name());
  }
}

OptimizerConfig TrainConfig::optimizer_for(const Architecture& arch, Index rows) const {
  OptimizerConfig own = optim;
  own.weight_decay = weight_decay.value_or(0);
  if (is_population(optim.optimizer)) {
    own.batch = batch.value_or(0);
    own.epochs = epochs.value_or(1000);
    own.rate = rate.value_or(0);
    // A strategy scores its centre beside 16 mirrored pairs.
    const bool centreless = optim.optimizer == Optimizer::pso || optim.optimizer == Optimizer::ga;
    own.population = population.value_or(centreless ? 32 : 33);
    return own;
  }
  if (!takes_batches(optim.optimizer)) {
    own.batch = 0;
    own.epochs = epochs.value_or(optim.optimizer == Optimizer::lm ? 100 : 500);
    own.rate = rate.value_or(0.01F);
    return own;
  }
  own.clip = clip.value_or(arch.has(LayerKind::recurrent) ? 1 : 0);
  // A filter learns from every place of every row, and a labeller from every step, so they need
  // fewer rows and fewer steps.
  const bool filters = arch.has(LayerKind::convolution) && !arch.has(LayerKind::recurrent);
  const Index saving = filters || arch.labels_steps() ? 2 : 1;
  const auto root = static_cast<std::uint64_t>(2 * std::sqrt(static_cast<double>(rows)));
  Index usual = std::clamp<Index>(static_cast<Index>(std::bit_floor(root)) / saving,
                                  arch.labels_steps() ? 16 : 32, 1024);
  // A series is taken whole, which lets its chunks run side by side, unless its gradient is cut.
  if (arch.reach == Reach::series) usual = own.bptt > 0 ? round_up(usual, own.bptt) : 0;
  own.batch = batch.value_or(usual);
  const Index epoch_steps = own.steps_per_epoch(rows);
  // Its steps are few, but have no noise.
  const bool is_whole_series = arch.reach == Reach::series && epoch_steps == 1;
  own.rate = rate.value_or(optim.optimizer == Optimizer::adam && !is_whole_series ? 0.007F : 0.02F);
  own.epochs = epochs.value_or(std::clamp<Index>(ceil_div(3000, epoch_steps), 20, 300) / saving);
  // A memory lies in the gates' biases, which decay would shorten again.
  const bool remembers = memory || (arch.reads_steps() && !arch.labels_steps());
  if (!weight_decay && optim.optimizer == Optimizer::adam && arch.layers.size() > 1 && !remembers) {
    // A weight is forgotten in 1 / (rate x decay) steps: no sooner than the run ends, or a third of
    // it for a labeller, which would soon know its transcripts by heart.
    const float once = 1 / (own.rate * static_cast<float>(epoch_steps * own.epochs + 1));
    own.weight_decay = arch.labels_steps() ? std::min(0.3F, 3 * once) : std::min(0.05F, once);
  }
  return own;
}

double TrainConfig::solver_bytes(const Architecture& arch, int threads) const {
  const auto weights = static_cast<double>(arch.weights());
  const auto candidates = static_cast<double>(optimizer_for(arch, 1).population);
  // For lm: the curvature and its factor, its sum, and a part of that for each thread.
  if (optim.optimizer == Optimizer::lm) return (20 + 2.0 * threads) * weights * weights;
  if (optim.optimizer == Optimizer::nelder_mead)
    return sizeof(float) * weights * (weights + candidates);
  return sizeof(float) * weights * (optim.optimizer == Optimizer::lbfgs ? 50 : 5 * candidates);
}

StopRule TrainConfig::stop_rule(const OptimizerConfig& own) const {
  return {patience.value_or(std::max<Index>(10, own.epochs / 5)), target_loss};
}

bool has_recurrent_layer(std::span<const LayerSpec> hidden) {
  return std::ranges::count(hidden, LayerKind::recurrent, &LayerSpec::kind) > 0;
}

}  // namespace shoal
