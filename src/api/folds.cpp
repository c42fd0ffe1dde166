#include "api/folds.h"

#include <algorithm>

namespace shoal {
namespace {

/// The steps of the series that ends last, and before its start those of others. All times merged
/// would be too many where series are out of phase.
std::vector<Tick> common_line(std::vector<std::vector<Tick>> lines) {
  std::erase_if(lines, [](const auto& line) { return line.empty(); });
  std::ranges::stable_sort(lines, std::greater(),
                           [](const auto& line) { return std::pair(line.back(), line.size()); });
  std::vector<Tick> common;
  for (const std::vector<Tick>& line : lines) {
    const Tick before = common.empty() ? kEndOfTime : common.back();
    std::copy_if(line.rbegin(), line.rend(), std::back_inserter(common),
                 [&](Tick tick) { return tick < before; });
  }
  std::ranges::reverse(common);
  return common;
}

}  // namespace

Folds::Folds(const Panel& panel, const Settings& settings, ThreadPool& pool)
    : shared_(settings.start || panel.timeline().has_one_origin() ||
              (settings.pooling() != Pooling::none && panel.shares_clock())) {
  constexpr Index kUsualFolds = 3;
  const Index horizon = panel.schema().horizon;
  const Index step = settings.fold_step.value_or(horizon);
  const std::string& source = panel.data().frame->source;
  std::vector<std::vector<Tick>> lines(panel.size());
  pool.for_each(panel.size(), [&](Index group) {
    const Series series = panel.series(group, 0);
    for (Index step = 0; step < series.history; ++step) {
      if (!series.is_closed(step)) lines[group].push_back(series.ticks[step]);
    }
  });
  if (shared_) lines = {common_line(std::move(lines))};
  const Index longest =
      std::ssize(std::ranges::max(lines, {}, [](const auto& line) { return line.size(); }));

  if (const auto text = settings.start) {
    const Times& times = *panel.data().times;
    const std::vector<Tick>& line = lines.front();
    const Tick start = times.parse(*text, "--start");
    const Index first = std::ranges::lower_bound(line, start) - line.begin();
    if (first == 0 || first == longest)
      fail("--start {} must lie after the first time in {} ({}), and no later than its last ({})",
           printable(*text), source, times.text(line.front()), times.text(line.back()));
    const Index fit = 1 + std::max<Index>(0, longest - horizon - first) / step;
    count_ = settings.folds.value_or(fit);
    if (count_ > ceil_div(longest - first, step))
      fail("{} has room for {} after --start; use fewer --folds, or a smaller --step", source,
           count_of(ceil_div(longest - first, step), "fold"));
    cutoffs_.push_back(start - 1);
    for (Index fold = 1; fold < count_; ++fold) cutoffs_.push_back(line[first + fold * step - 1]);
    return;
  }

  // By default the first fold keeps at least half of the longest series.
  const Index room = longest > horizon ? ceil_div(longest - horizon, step) : 0;
  count_ = settings.folds.value_or(
      std::clamp<Index>(1 + (longest / 2 - horizon) / step, 1, kUsualFolds));
  if (count_ > room) {
    fail(
        "the longest series in {} has {}, too few for {} with a horizon of {}; use fewer --folds, "
        "or a smaller --step or --horizon",
        source, count_of(longest, "step"), count_of(count_, "fold"), horizon);
  }
  for (const std::vector<Tick>& line : lines) {
    for (Index fold = 0; fold < count_; ++fold) {
      const Index history = std::ssize(line) - horizon - (count_ - 1 - fold) * step;
      cutoffs_.push_back(history > 0 ? line[history - 1] : kNever);
    }
  }
}

}  // namespace shoal
