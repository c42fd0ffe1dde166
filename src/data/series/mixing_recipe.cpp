// MixingRows as a GPU makes them.

#include "kernels/mixing_recipe.h"

#include <algorithm>
#include <bit>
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

/// Calls visit(place, value) for the values that any origin reads, in units of their history.
template <class Visit>
void for_each_read(const MixingExamples& examples, const Visit& visit) {
  Index first = 0;
  Index end = 0;
  for (const auto& [history, last, reference, first_row] : examples.origins) {
    // Most origins read many of the values that the one before has read.
    const bool overlaps = history.first >= first && history.first < end;
    const double factor = 1 / history.scale;
    for (Index i = overlaps ? end : history.first; i < last; ++i)
      visit(i, examples.values[i] * factor);
    if (!overlaps) first = history.first;
    end = overlaps ? std::max(end, last) : last;
  }
}

[[maybe_unused]] const bool kMixingKernelIsRegistered =
    register_row_kernel("mixing", mixing_kernel);

}  // namespace

std::optional<RowRecipe> MixingRows::recipe() const {
  const auto& [values, origins, rows, further] = examples_;
  const std::size_t listed = 4 * (origins.size() + rows.size()) + further.size();
  if (rows.empty() || !std::in_range<int>(2 * (listed + 2 * values.size()))) return std::nullopt;
  const auto narrow = [](auto number) { return static_cast<int>(number); };
  RowRecipe recipe{.kind = "mixing", .together = ceil_div(size(), std::ssize(origins))};
  std::vector<MixingOrigin> own;
  own.reserve(origins.size());
  for (const auto& [history, last, reference, first_row] : origins) {
    const Index steps = last - history.first;
    own.push_back({narrow(history.first), narrow(steps), narrow(history.season),
                   narrow(reference - history.first)});
    recipe.scratch = std::max(
        recipe.scratch,
        kFixedScratch + Smoothers::kViews * std::min(history.season, steps) + 3 * steps + 1);
  }
  bool has_lows = false;
  for_each_read(examples_,
                [&](Index, double value) { has_lows |= value != static_cast<float>(value); });

  const std::size_t floats = (has_lows ? 2 : 1) * values.size();
  recipe.words.reserve(sizeof(MixingPlan) + listed + floats);
  recipe.write(MixingPlan{narrow(origins.size()), narrow(rows.size()), narrow(further_),
                          narrow(values.size()), narrow(has_lows),
                          narrow(purpose_ == Purpose::training)});
  recipe.write(std::span<const MixingOrigin>(own));
  static_assert(sizeof(MixingExamples::Row) == sizeof(MixingStep));
  recipe.write(std::span(rows));
  recipe.write(std::span(further));
  recipe.words.resize(recipe.words.size() + floats);
  const auto highs = std::span(recipe.words).last(floats);
  const auto lows = highs.subspan(values.size());
  for_each_read(examples_, [&](Index place, double value) {
    const auto high = static_cast<float>(value);
    highs[place] = std::bit_cast<std::int32_t>(high);
    if (has_lows) lows[place] = std::bit_cast<std::int32_t>(static_cast<float>(value - high));
  });
  return recipe;
}

}  // namespace shoal
