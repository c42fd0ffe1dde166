#include "model/training/panel_summary.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "data/series/choose_season.h"
#include "data/series/windows.h"
#include "data/table/holdout.h"
#include "model/training/shared_fit.h"

namespace shoal {
namespace {

Index steps_held_out(Index steps, Index horizon, std::optional<double> share) {
  const auto held = static_cast<Index>(
      std::ceil(share.value_or(kDefaultValidation) * static_cast<double>(steps)));
  return std::min(steps - 1, share ? held : std::max(held, std::min(horizon, steps / 3)));
}

}  // namespace

PanelSummary::PanelSummary(const Panel& panel, const TrainOptions& options, Pooling pooling,
                           ThreadPool& pool)
    : panel_(panel),
      pool_(pool),
      history_(panel.size()),
      heads_(panel.size()),
      means_(panel.schema().inputs(), std::vector(panel.size(), std::nan(""))),
      changes_(means_.size()),
      own_changes_(means_.size()) {
  const std::optional<double> share = options.validate;
  std::vector<Tick> head_ends(panel.size());
  std::mutex mutex;
  pool.for_each(panel.size(), [&](Index group) {
    const Series series = panel.series(group);
    if (series.history == 0) return;
    history_[group] = series.history;
    heads_[group] = series.history - steps_held_out(series.history, panel.schema().horizon, share);
    head_ends[group] = series.ticks[heads_[group] - 1];
    if (series.is_total) return;
    for (std::size_t i = 0; i < series.inputs.size(); ++i) {
      const auto values = std::span(series.inputs[i]).first(series.history);
      means_[i][group] = input_scale(values).center;
      Index changes = 0;
      Index own_changes = 0;
      double last = std::nan("");
      for (Index step = 0; step < series.history; ++step) {
        const double value = values[step];
        if (std::isnan(value) || !(std::abs(value - std::exchange(last, value)) > 0)) continue;
        ++changes;
        own_changes += std::isnan(panel.known_by_date().at(series.ticks[step], Index(i))) ? 1 : 0;
      }
      const std::scoped_lock lock(mutex);
      changes_[i] += changes;
      own_changes_[i] += own_changes;
    }
    Index empty = 0;
    for (const std::vector<double>& values : series.targets) {
      for (Index step = 0; step < series.history; ++step)
        empty += series.has_row(step) && std::isnan(values[step]) ? 1 : 0;
    }
    const std::scoped_lock lock(mutex);
    empty_targets_ += empty;
    steps_ += series.history;
    zeros_ += options.gaps == Gaps::zero ? series.absent : 0;
  });
  all_groups_ = panel.data().groups.sorted();
  std::erase_if(all_groups_, [&](Index group) { return history_[group] == 0; });
  groups_ = all_groups_;
  std::erase_if(groups_, [&](Index group) { return panel.data().is_total(group); });
  const auto ranked = [&](const auto& values, std::size_t quarters) {
    std::vector<Index> order = groups_;
    std::ranges::stable_sort(order, {}, [&](Index group) { return values[group]; });
    return order[order.size() * quarters / 4];
  };

  // A shared net must not learn from one series what happened on a day that it is scored on in
  // another, so series on one clock all end their heads together.
  std::optional<Tick> end;
  if (options.follows != nullptr) {
    end = options.follows->head_end;
  } else if (pooling != Pooling::none && panel.shares_clock() && share != 0.0) {
    end = head_ends[ranked(head_ends, 3)];
  }
  if (options.records != nullptr) options.records->head_end = end;
  if (end) {
    pool.for_each(std::ssize(all_groups_), [&](Index i) {
      heads_[all_groups_[i]] = panel.series(all_groups_[i], 0).steps_until(*end);
    });
  }
  typical_ = ranked(heads_, 2);
}

std::vector<std::vector<double>> PanelSummary::sample_heads(Index first_target,
                                                            Index targets) const {
  constexpr Index kMostSeries = 400;
  const Origins sample = Origins::spread(0, std::ssize(groups_) * targets, kMostSeries);
  std::vector<std::vector<double>> heads(sample.count);
  pool_.for_each(sample.count, [&](Index i) {
    const Index group = groups_[sample[i] / targets];
    const Index target = first_target + sample[i] % targets;
    const Series series = panel_.series(group, target);
    const TargetHistory past(series, target, 1, !panel_.schema().has_own_calendars);
    const auto head = std::span(past.truths()).first(heads_[group]);
    const auto latest = head.last(std::min<Index>(std::ssize(head), kStepsForSeason));
    heads[i].assign(latest.begin(), latest.end());
  });
  return heads;
}

void PanelSummary::complete(Schema& schema, const TrainOptions& options,
                            std::vector<std::string>& doubts) const {
  // Separate targets are series side by side, and share a season as series in rows do.
  const Index together = schema.separate_targets ? std::ssize(schema.targets) : 1;
  const std::vector<Index> of_calendar = panel_.series(typical_, 0).calendar.seasons();
  for (Index first = 0; first < std::ssize(schema.targets); first += together) {
    const auto heads =
        options.season ? std::vector<std::vector<double>>() : sample_heads(first, together);
    const Index shown = options.season ? *options.season : shown_season(heads, of_calendar, pool_);
    const Index season = options.season || options.chooses_nets
                             ? shown
                             : choose_season(heads, of_calendar, shown, pool_);
    for (Target& target : std::span(schema.targets).subspan(first, together)) {
      target.season = season;
      target.shows_season = shown > 1 || season == 1;
    }
  }
  Index input = 0;
  for (Feature& feature : schema.features) {
    // A flag for missing values does not make a column vary.
    const Index first = std::exchange(input, input + feature.inputs());
    const auto sum = [&](const std::vector<Index>& counts) {
      const Index end = feature.kind == FeatureKind::category ? input : first + 1;
      return std::accumulate(counts.begin() + first, counts.begin() + end, Index{0});
    };
    if (feature.timing == Timing::past && sum(changes_) == 0) feature.timing = Timing::fixed;
    if (feature.timing != Timing::known || 20 * zeros_ < steps_ ||
        20 * sum(own_changes_) < steps_ - zeros_)
      continue;
    feature.timing = Timing::past;
    doubts.push_back(
        fmt::format("only the past values of {} are used, not those ahead: absent rows have none, "
                    "so a change in it would give away that the target is not 0. To use it as "
                    "--known, add those rows, with a target of 0",
                    quote(feature.name)));
  }
}

std::vector<Scale> PanelSummary::fixed_scales() const {
  std::vector<Scale> scales;
  for (const std::vector<double>& by_group : means_) {
    std::vector<double> values;
    for (const Index group : groups_) values.push_back(by_group[group]);
    scales.push_back(input_scale(values));
  }
  return scales;
}

}  // namespace shoal
