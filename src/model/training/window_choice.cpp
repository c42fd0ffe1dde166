#include "model/training/window_choice.h"

#include <algorithm>

#include "model/forecast/series_defaults.h"
#include "model/training/shared_fit.h"

namespace shoal {

bool WindowChoice::has_feature(Timing timing) const {
  return std::ranges::count(model_.schema.features, timing, &Feature::timing) > 0;
}

bool WindowChoice::repays(Index group) const {
  const Schema& schema = model_.schema;
  return !model_.mixes() || options_.tunes_nets || model_.pooling == Pooling::blend ||
         has_feature(Timing::past) || schema.other_targets() > 0 ||
         (is_long(summary_.history(group), schema.horizon) &&
          schema.targets.front().season <= kLongestWindowSeason);
}

bool WindowChoice::has_own_nets(Index group) const {
  // Some net should have the known columns as inputs, for effects that are not linear.
  return model_.pooling != Pooling::shared &&
         (repays(group) || (has_feature(Timing::known) && !has_shared_nets()));
}

bool WindowChoice::has_shared_nets() const {
  constexpr std::size_t kLeastSeries = 10;
  if (options_.follows != nullptr) return options_.follows->has_shared_nets;
  if (model_.pooling != Pooling::automatic) return model_.pooling != Pooling::none;
  if (!model_.groups.empty()) return !model_.shared.front().members.empty();
  return summary_.groups().size() >= kLeastSeries &&
         (!model_.schema.features.empty() || repays(summary_.typical()));
}

}  // namespace shoal
