// Windows as a GPU makes them.

#include "kernels/window_recipe.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "data/series/windows.h"

namespace shoal {
namespace {

#include "data/series/window_recipe.cl"

/// Defines PREFIX_name as the number of each name.
std::string numbers_of(std::string_view prefix, std::span<const std::string_view> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string name(names[i]);
    std::ranges::replace(name, '-', '_');
    text += fmt::format("#define {}_{} {}\n", prefix, name, i);
  }
  return text;
}

[[maybe_unused]] const bool kWindowKernelIsRegistered = register_row_kernel("window", [] {
  return numbers_of("ANCHOR", kAnchorNames.spellings) + numbers_of("TIMING", kTimings.spellings) +
         fmt::format("#define ANCHOR_REVERSION {:e}f\n#define LEAST_PULL_SHARE {:e}f\n{}",
                     kAnchorReversion, kLeastPullShare, kernels::window_recipe);
});

}  // namespace

std::optional<RowRecipe> Windows::recipe() const {
  const WindowSpec& spec = encoder_.spec();
  if (spec.steps > 0 || !std::in_range<int>(size())) return std::nullopt;
  const auto narrow = [](auto number) { return static_cast<int>(number); };
  RowRecipe recipe{"window"};
  recipe.write(WindowPlan{.segments = narrow(segments_.size()),
                          .channels = narrow(encoder_.timings().size()),
                          .lags = narrow(spec.lags),
                          .input_lags = narrow(spec.input_lags),
                          .season = narrow(encoder_.season()),
                          .horizon = narrow(encoder_.horizon()),
                          .changes = narrow(encoder_.changes()),
                          .waves = narrow(encoder_.waves()),
                          .anchor = narrow(spec.anchor),
                          .counts = narrow(encoder_.counts()),
                          .window_scaled = narrow(spec.window_scaled),
                          .favours_recent = narrow(favour_recent_),
                          .window_gain = spec.window_gain,
                          .gain_power = gain_power_,
                          .pull = pull_of(spec.anchor)});
  for (const Timing timing : encoder_.timings()) recipe.write(narrow(timing));
  for (std::size_t i = 0; i < segments_.size(); ++i) {
    const auto& [scaled, origins, end, weight, first_step] = segments_[i];
    if (!std::in_range<int>(2 * scaled->values.size())) return std::nullopt;
    recipe.write(WindowSegment{.end_row = narrow(ends_[i]),
                               .first = narrow(origins.first),
                               .count = narrow(origins.count),
                               .stride = narrow(origins.stride),
                               .end = narrow(end),
                               .arrays = recipe.add(scaled->values),
                               .has_weights = narrow(!scaled->weights.empty()),
                               .is_steady = narrow(scaled->steady),
                               .deviation = scaled->deviation,
                               .weight = weight});
    for (const auto* array : {&scaled->truths, &scaled->weights, &scaled->waves})
      recipe.add(*array);
    for (const std::vector<float>& channel : scaled->channels) recipe.add(channel);
  }
  return recipe;
}

}  // namespace shoal
