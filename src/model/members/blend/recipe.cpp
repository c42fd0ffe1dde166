#include "model/members/blend/recipe.h"

#include <algorithm>
#include <cmath>

#include "data/table/holdout.h"

namespace shoal {

namespace {

constexpr Index kLeanBelow = 500;
constexpr Index kLargeFrom = 50'000;

}  // namespace

void visit_fields(Fields& fields, NetKind& kind) {
  fields("layers", kind.layers);
  fields("first_l1", kind.first_l1);
  fields("last_l1", kind.last_l1);
  fields("rate", kind.rate);
  fields("adds_linear", kind.adds_linear);
  fields("has_log_link", kind.has_log_link);
  fields("importance_power", kind.importance_power);
  fields("has_ramps", kind.has_ramps);
}

BlendRecipe::BlendRecipe(Effort effort, Index rows, Index dense_inputs,
                         std::optional<double> validate)
    : effort(effort), is_lean(rows < kLeanBelow && effort != Effort::high) {
  const NetKind first{.layers = "32,32", .first_l1 = 0.25F, .rate = 0.015F};
  const auto on_residuals = [](const char* layers) {
    return NetKind{.layers = layers,
                   .first_l1 = 0.03F,
                   .last_l1 = 0.03F,
                   .rate = 0.01F,
                   .adds_linear = true,
                   .importance_power = 1};
  };
  const auto on_logarithms = [](const char* layers) {
    return NetKind{.layers = layers,
                   .first_l1 = 0.1F,
                   .rate = 0.012F,
                   .has_log_link = true,
                   .importance_power = 0.7F};
  };
  if (is_lean) {
    ramps = 8;
    one_hots = 32;
    kinds = {{.layers = "8", .first_l1 = 0.3F, .rate = 0.03F},
             {.layers = "8",
              .first_l1 = 0.12F,
              .last_l1 = 0.12F,
              .rate = 0.03F,
              .has_log_link = true,
              .adds_linear = true,
              .importance_power = 1}};
  } else if (effort == Effort::low) {
    kinds = {first, on_residuals("32,32")};
  } else if (effort == Effort::normal) {
    kinds = {first, on_residuals("64,32"), on_logarithms("32,32,32")};
  } else {
    folds = 8;
    kinds = {first, on_residuals("128,64"), on_logarithms("64,64,64")};
  }
  // With few epochs, the nets with ramps leave some of a smooth rule unlearned.
  if (rows >= kLargeFrom && effort != Effort::low) {
    kinds.push_back({.layers = "64,64",
                     .first_l1 = 0.02F,
                     .rate = 0.007F,
                     .importance_power = 0.5F,
                     .has_ramps = false});
  }
  if (rows < kLeastRowsToValidate) folds = 1;
  constexpr double kMostFolds = 20;
  if (validate)
    folds = *validate == 0 ? 1 : std::llround(std::clamp(1 / *validate, 2.0, kMostFolds));
  // Very many columns share a fixed number of ramps.
  constexpr Index kAllRamps = 2048;
  ramps = std::min(ramps, kAllRamps / std::max<Index>(1, dense_inputs));
}

OptimizerConfig BlendRecipe::optimizer(const TrainConfig& config, const NetKind& kind,
                                       const Architecture& arch, Index rows) const {
  if (!takes_batches(config.optim.optimizer)) return config.optimizer_for(arch, rows);
  TrainConfig own = config;
  if (config.optim.optimizer == Optimizer::adam) own.rate = config.rate.value_or(kind.rate);
  const double root = std::sqrt(static_cast<double>(rows));
  own.batch = config.batch.value_or(
      std::clamp<Index>(static_cast<Index>(2.5 * root) / kVectorPad * kVectorPad, 32, 1024));
  // So many steps, unless that is less than a few epochs. The more rows, the fewer of those.
  const double length = (effort == Effort::low    ? 0.5
                         : effort == Effort::high ? 1.8
                                                  : 1) *
                        (kind.has_ramps ? 1 : 2);
  const auto epoch_steps = static_cast<double>(own.batch > 0 ? ceil_div(rows, *own.batch) : 1);
  const double least = std::clamp(2600 / root, 3.0, effort == Effort::high ? 7.0 : 10.0);
  const double epochs =
      is_lean ? std::max(45.0, 225 / epoch_steps) : std::max(least, 1700 / epoch_steps);
  own.epochs = config.epochs.value_or(std::min<Index>(std::llround(length * epochs), 300));
  OptimizerConfig optim = own.optimizer_for(arch, rows);

  optim.first_l1 = kind.first_l1;
  optim.last_l1 = kind.last_l1;

  return optim;
}

}  // namespace shoal
