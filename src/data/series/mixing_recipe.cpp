// MixingRows as a GPU makes them.

#include "kernels/mixing_recipe.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "data/series/mixing_rows.h"
#include "kernels/plain_forecasts.h"

namespace shoal {
namespace {

#include "data/series/mixing_recipe.cl"

/// The floats of a thread's scratch that do not grow with the history.
constexpr Index kFixedScratch = 8 + 4 * Smoothers::kCount + MixingRows::kHistoryInputs;

std::string mixing_kernel() {
  std::string text;
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, Index>>{
           {"VIEWS", Smoothers::kViews},
           {"EACH_VIEW", Smoothers::kEach},
           {"FIRST_LOG_VIEW", PlainForecasts::kFirstLogView},
           {"LEAST_CHANGES", PlainForecasts::kLeastChanges},
           {"HISTORY_INPUTS", MixingRows::kHistoryInputs},
           {"STEP_INPUTS", MixingRows::kStepInputs},
           {"LATEST", MixingRows::kLatest},
           {"BLOCKS", std::ssize(MixingRows::kBlockAges) - 1},
           {"CONSTANT_STEPS", MixingRows::kConstantSteps},
           {"FIXED_SCRATCH", kFixedScratch}})
    text += fmt::format("#define {} {}\n", name, value);
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
           {"FARTHEST_ZERO", PlainForecasts::kFarthestZero},
           {"SPIKE_ROOM", PlainForecasts::kSpikeRoom},
           {"EDGE_WEIGHT", PlainForecasts::kEdgeWeight},
           {"LOG_SHIFT", PlainForecasts::kLogShift},
           {"LEAST_LOG", PlainForecasts::kLeastLog},
           {"LOG_ROOM", PlainForecasts::kLogRoom},
           {"RECENT_DECAY", Smoothers::kErrorDecays[0]},
           {"LASTING_DECAY", Smoothers::kErrorDecays[1]},
           {"CHANGE_DECAY", MixingRows::kChangeDecay},
           {"LEAST_CHANGE", MixingRows::kLeastChange},
           {"UNSEEN_CHANGE", MixingRows::kUnseenChange},
           {"LEAST_ERROR", MixingRows::kLeastError},
           {"FARTHEST", MixingRows::kFarthest}})
    text += fmt::format("#define {} ({:.9e}f)\n", name, value);
  // As a chain of choices, since an array that a loop reads would lie in slow memory.
  const auto table = [&](std::string_view type, std::string_view name, const auto& values) {
    text += fmt::format("FUNCTION {} {}(int i) {{\n  return ", type, name);
    for (std::size_t i = 0; i < values.size(); ++i)
      text += fmt::format("i == {} ? ({}){:.9e}f : ", i, type, static_cast<double>(values[i]));
    text += "0;\n}\n";
  };
  table("float", "level_gain", Smoothers::kLevelGains);
  table("float", "trend_gain", Smoothers::kTrendGains);
  table("float", "damping_of", Smoothers::kDampings);
  table("float", "cycle_decay", PlainForecasts::kCycleDecays);
  table("int", "block_age", MixingRows::kBlockAges);
  return text + kernels::plain_forecasts + kernels::mixing_recipe;
}

[[maybe_unused]] const bool kMixingKernelIsRegistered =
    register_row_kernel("mixing", mixing_kernel);

}  // namespace

std::optional<RowRecipe> MixingRows::recipe() const {
  const auto& [values, origins, rows, further] = examples_;
  const std::size_t words = 2 * values.size() + 4 * (origins.size() + rows.size()) + further.size();
  if (rows.empty() || !std::in_range<int>(2 * words)) return std::nullopt;
  const auto narrow = [](auto number) { return static_cast<int>(number); };
  RowRecipe recipe{.kind = "mixing", .together = ceil_div(size(), std::ssize(origins))};
  recipe.words.reserve(sizeof(MixingPlan) + words);
  std::vector<float> highs(values.size());
  std::vector<float> lows(values.size());
  std::vector<MixingOrigin> own;
  Index first = 0;
  Index end = 0;
  for (const auto& [history, last, reference, first_row] : origins) {
    own.push_back({narrow(history.first), narrow(last - history.first), narrow(history.season),
                   narrow(reference - history.first)});
    const Index steps = last - history.first;
    recipe.scratch = std::max(
        recipe.scratch,
        kFixedScratch + Smoothers::kViews * std::min(history.season, steps) + 3 * steps + 1);
    // Most origins read many of the values that the one before has read.
    const bool overlaps = history.first >= first && history.first < end;
    for (Index i = overlaps ? end : history.first; i < last; ++i) {
      const double value = values[i] * (1 / history.scale);
      highs[i] = static_cast<float>(value);
      lows[i] = static_cast<float>(value - highs[i]);
    }
    if (!overlaps) first = history.first;
    end = overlaps ? std::max(end, last) : last;
  }
  if (std::ranges::all_of(lows, [](float low) { return low == 0; })) lows.clear();
  recipe.write(MixingPlan{narrow(origins.size()), narrow(rows.size()), narrow(further_),
                          narrow(values.size()), narrow(!lows.empty()),
                          narrow(purpose_ == Purpose::training)});
  recipe.write(std::span<const MixingOrigin>(own));
  static_assert(sizeof(MixingExamples::Row) == sizeof(MixingStep));
  recipe.write(std::span(rows));
  for (const std::span<const float> floats :
       {std::span(further), std::span<const float>(highs), std::span<const float>(lows)})
    recipe.write(floats);
  return recipe;
}

}  // namespace shoal
