#include "api/apply/reconciled_rows.h"

#include <algorithm>
#include <cmath>

#include "data/series/events.h"
#include "data/time/usual_step.h"
#include "data/totals/reconcile.h"
#include "data/totals/target_sums.h"

namespace shoal {
namespace {

/// The share of the values that lie beyond a forecast's range, on each side.
constexpr double kBeyondRange = 0.01;
/// Multiplies a total's variance. Its errors are largely those of its parts, so its own forecast
/// is less news than least squares takes it for. On four public sets this kept most of the mean
/// gain, and cut the worst loss against plain sums to a third.
constexpr double kTotalsCaution = 4;
/// The latest steps of a total, by which its forecast is taken to go.
constexpr Index kRecentSteps = 12;

Hierarchy hierarchy_of(std::span<const ForecastRows> rows, std::size_t columns) {
  std::vector<std::string> ids;
  for (const ForecastRows& own : rows) {
    if (!own.ticks.empty() && summed_columns(own.id, columns) == 0) ids.push_back(own.id);
  }
  return {std::move(ids), columns};
}

/// Null for a node that has no ticks.
std::vector<ForecastRows*> rows_by_node(const Hierarchy& hierarchy, std::span<ForecastRows> rows) {
  std::vector<ForecastRows*> nodes(hierarchy.size());
  for (ForecastRows& own : rows) {
    if (const auto node = hierarchy.find(own.id); node && !own.ticks.empty()) nodes[*node] = &own;
  }
  return nodes;
}

void add_parts(const ForecastRows& series, Index horizon, ForecastRows& total) {
  total.parts.resize(total.targets.size());
  for (std::size_t t = 0; t < series.parts.size(); ++t) {
    const std::vector<double>& parts = series.parts[t];
    total.parts[t].resize(std::max(parts.size(), total.parts[t].size()));
    for (Index h = 0; h < std::ssize(series.ticks); ++h) {
      const auto same = std::ranges::lower_bound(total.ticks, series.ticks[h]);
      if (same == total.ticks.end() || *same != series.ticks[h]) continue;
      for (Index first = 0; first < std::ssize(parts); first += horizon)
        total.parts[t][first + (same - total.ticks.begin())] += parts[first + h];
    }
  }
}

/// Moves a mean, and with it the quantiles that follow it. They keep within these limits, unless
/// they lay beyond them.
void move_forecast(std::span<double> values, double mean, double low, double high) {
  const double from = std::exchange(values.front(), mean);
  for (double& quantile : values.subspan(1)) {
    // Those near a floor of 0 stand for zeros, which stay.
    const double share = low >= 0 && from > 0 ? std::clamp(quantile / from, 0.0, 1.0) : 1;
    if (!std::isnan(quantile))
      quantile = std::clamp(quantile + share * (mean - from), std::min(low, quantile),
                            std::max(high, quantile));
  }
}

/// Reconciles one target.
class TargetReconciler {
 public:
  /// `nodes` has each one's rows, or null.
  TargetReconciler(const Panel& panel, const Hierarchy& hierarchy,
                   std::span<ForecastRows* const> nodes, Index target, Index levels)
      : hierarchy_(hierarchy),
        nodes_(nodes),
        target_(target),
        horizon_(panel.schema().horizon),
        width_(1 + levels),
        depth_(std::ssize(panel.schema().by)),
        has_forecast_(nodes.size()) {
    for (Index node = 0; node < hierarchy.size(); ++node) {
      if (nodes[node] == nullptr) continue;
      std::vector<double>& values = nodes[node]->targets[target];
      has_forecast_[node] = !values.empty();
      if (has_forecast_[node] || node >= hierarchy.series())
        values.resize((width_ + 2) * horizon_, NAN);
    }
    measure_coverage(panel.timeline().ticks());
    if (panel.schema().events) find_own_events(panel);
  }

  /// Each time may come from another thread.
  void run(Tick tick) const {
    Step step{std::vector<Node>(hierarchy_.size()), std::vector<double>(nodes_.size() * width_)};
    for (Index node = 0; node < hierarchy_.size(); ++node) read(node, tick, step);
    for (Index node = 0; node < hierarchy_.series(); ++node) add_to_totals(node, step);
    std::vector<BaseForecast> base;
    base.reserve(nodes_.size());
    for (Index node = 0; node < hierarchy_.size(); ++node) base.push_back(base_of(node, step));
    const std::vector<double> means = reconcile(hierarchy_, std::move(base));

    for (Index node = 0; node < hierarchy_.size(); ++node) {
      const Node& own = step.nodes[node];
      const std::span<double> values = of(node, step);
      if (own.is_used) move_forecast(values, means[node], own.low, own.high);
      if (const Index parent = hierarchy_.parent(node);
          parent != Hierarchy::kNoParent && !step.nodes[parent].is_used)
        add(values, 1, of(parent, step));
      if (own.cells == nullptr || own.series == 0) continue;
      for (Index i = 0; i < width_; ++i) own.cells[i * horizon_] = values[i];
      own.cells[width_ * horizon_] = own.bottom_up;
    }
  }

 private:
  /// A node at one time.
  struct Node {
    double* cells = nullptr;  ///< Its mean in its rows, if they have that time.
    bool is_used = false;     ///< Whether its own forecast is. If not, it is the sum of its parts'.
    bool has_own_event = false;
    double width = 0;  ///< Of that forecast's range.
    double doubt = 0;  ///< How far off a total's may be, for series that came or went.
    // Of the series at or below it that have a forecast, their count and sums:
    Index series = 0;
    double bottom_up = 0;
    double low = 0;
    double high = 0;
  };
  struct Step {
    std::vector<Node> nodes;
    std::vector<double> values;  ///< For each node, its mean and then its quantiles.
  };

  [[nodiscard]] std::span<double> of(Index node, Step& step) const {
    return std::span(step.values).subspan(node * width_, width_);
  }
  static void add(std::span<const double> values, double share, std::span<double> sums) {
    for (std::size_t i = 0; i < values.size(); ++i)
      sums[i] += share * (std::isnan(values[i]) ? values.front() : values[i]);
  }

  /// The file's steps at which a node counts, as TargetSums has it: from the first to before the
  /// second.
  [[nodiscard]] std::pair<Index, Index> counted_steps(Index node,
                                                      std::span<const Tick> ticks) const {
    if (!has_forecast_[node] || !nodes_[node]->extents[target_]) return {0, 0};
    const auto [first, last] = *nodes_[node]->extents[target_];
    const Index end = std::ranges::upper_bound(ticks, last) - ticks.begin();
    return {std::ranges::lower_bound(ticks, first) - ticks.begin(),
            std::ssize(ticks) - end <= kMostLateSteps ? std::ssize(ticks) : end};
  }

  void measure_coverage(std::span<const Tick> ticks) {
    std::vector<std::pair<Index, Index>> counted;
    counted.reserve(nodes_.size());
    for (Index node = 0; node < hierarchy_.size(); ++node)
      counted.push_back(counted_steps(node, ticks));
    for (Index node = 0; node < hierarchy_.series(); ++node) {
      for (Index above = node; (above = hierarchy_.parent(above)) != Hierarchy::kNoParent;) {
        const Index end = counted[above].second;
        const Index first = std::max(counted[above].first, end - kRecentSteps);
        const Index both =
            std::min(end, counted[node].second) - std::max(first, counted[node].first);
        coverage_.push_back(both > 0 ? static_cast<double>(both) / static_cast<double>(end - first)
                                     : 0);
      }
    }
  }

  void find_own_events(const Panel& panel) {
    own_events_.resize(hierarchy_.series());
    for (Index node = 0; node < hierarchy_.series(); ++node) {
      Series series{"", panel.timeline().calendar().steps, 0, 0, nodes_[node]->ticks};
      std::vector<Index> counts(series.ticks.size());
      for (const EventStep& of_all : event_steps(panel.schema(), series)) --counts[of_all.step];
      series.id = nodes_[node]->id;
      for (const EventStep& own : event_steps(panel.schema(), series)) ++counts[own.step];
      for (const Index count : counts) own_events_[node].push_back(count != 0);
    }
  }

  void read(Index node, Tick tick, Step& step) const {
    Node& own = step.nodes[node];
    ForecastRows* const rows = nodes_[node];
    if (rows == nullptr || rows->targets[target_].empty()) return;
    const auto found = std::ranges::lower_bound(rows->ticks, tick);
    if (found == rows->ticks.end() || *found != tick) {
      // The totals' own forecasts take in a series that the sums at this time do not.
      for (Index above = node; node < hierarchy_.series() && above != Hierarchy::kNoParent;
           above = hierarchy_.parent(above))
        step.nodes[above].doubt = HUGE_VAL;
      return;
    }
    own.cells = &rows->targets[target_][horizon_ + (found - rows->ticks.begin())];
    own.has_own_event =
        node < std::ssize(own_events_) && own_events_[node][found - rows->ticks.begin()];
    own.width = own.cells[(width_ - 1) * horizon_] - own.cells[(width_ - 2) * horizon_];
    own.is_used = node < hierarchy_.series() ||
                  (std::isfinite(own.width + own.doubt) && hierarchy_.part_count(node) > 1);
    if (std::isnan(own.cells[0])) own.is_used = false;
    for (Index i = 0; i < width_ && own.is_used; ++i) of(node, step)[i] = own.cells[i * horizon_];
  }

  /// A total's own forecast knows little of a series that its latest steps lack, so it gets that
  /// share of the series' forecast on top.
  void add_to_totals(Index series, Step& step) const {
    if (!step.nodes[series].is_used) return;
    const std::span<const double> values = of(series, step);
    const double mean = values.front();
    const double low = std::fmin(mean, values[width_ - 2]);
    const double high = std::fmax(mean, values[width_ - 1]);
    for (Index node = series, up = -1; node != Hierarchy::kNoParent;
         node = hierarchy_.parent(node), ++up) {
      Node& own = step.nodes[node];
      ++own.series;
      own.bottom_up += mean;
      own.low += low;
      own.high += high;
      // Nor can it tell how much one series' own event will add.
      if (node != series && step.nodes[series].has_own_event) own.doubt += std::abs(mean);
      const double covered = node == series ? 1 : coverage_[series * depth_ + up];
      if (covered == 1 || !own.is_used) continue;
      add(values, 1 - covered, of(node, step));
      own.doubt += 2 * std::sqrt(covered * (1 - covered)) * std::abs(mean);
    }
  }

  [[nodiscard]] BaseForecast base_of(Index node, Step& step) const {
    static const double kDeviations = -2 * QuantileLevel(kBeyondRange).z;
    const Node& own = step.nodes[node];
    const double mean = of(node, step).front();
    const double deviation = own.is_used && own.width > 0 ? own.width / kDeviations : 0;
    if (node >= hierarchy_.series()) {
      const double variance = deviation * deviation + own.doubt * own.doubt;
      return {mean, own.is_used ? kTotalsCaution * variance : HUGE_VAL};
    }
    // The totals say nothing of a series as far as they lack it.
    return {mean, std::pow(coverage_[(node + 1) * depth_ - 1] * deviation, 2), own.low, own.high};
  }

  const Hierarchy& hierarchy_;
  std::span<ForecastRows* const> nodes_;
  Index target_;
  Index horizon_;
  Index width_;  ///< A mean and its quantiles.
  Index depth_;
  std::vector<bool> has_forecast_;
  /// For each series and each total above it: the share of the total's recent steps that have it.
  std::vector<double> coverage_;
  /// For each series and step: whether it is near an event that not all series have.
  std::vector<std::vector<bool>> own_events_;
};

}  // namespace

std::vector<QuantileLevel> with_range_levels(std::span<const QuantileLevel> levels) {
  std::vector<QuantileLevel> all(levels.begin(), levels.end());
  all.emplace_back(kBeyondRange);
  all.emplace_back(1 - kBeyondRange);
  return all;
}

void reconcile_rows(const Panel& panel, Index levels, std::span<ForecastRows> rows,
                    ThreadPool& pool) {
  const Hierarchy hierarchy = hierarchy_of(rows, panel.schema().by.size());
  const std::vector<ForecastRows*> nodes = rows_by_node(hierarchy, rows);
  std::vector<Tick> ticks;
  for (const ForecastRows* own : nodes) {
    if (own == nullptr || own->ticks == ticks) continue;
    ticks.insert(ticks.end(), own->ticks.begin(), own->ticks.end());
    sort_distinct(ticks);
  }
  for (Index t = 0; t < std::ssize(panel.schema().targets); ++t) {
    const TargetReconciler reconciler(panel, hierarchy, nodes, t, levels);
    pool.for_each(std::ssize(ticks), [&](Index i) { reconciler.run(ticks[i]); });
  }
}

void add_up_parts(const Schema& schema, std::span<ForecastRows> rows) {
  const Hierarchy hierarchy = hierarchy_of(rows, schema.by.size());
  const std::vector<ForecastRows*> nodes = rows_by_node(hierarchy, rows);
  for (Index node = 0; node < hierarchy.series(); ++node) {
    for (Index above = node; (above = hierarchy.parent(above)) != Hierarchy::kNoParent;) {
      if (nodes[above] != nullptr) add_parts(*nodes[node], schema.horizon, *nodes[above]);
    }
  }
}

ReconciledPlots::ReconciledPlots(const Panel& panel)
    : panel_(panel),
      levels_(with_range_levels(usual_band())),
      rows_(panel.data().has_totals() ? panel.size() : 0),
      plots_(rows_.size() * panel.schema().targets.size()) {}

void ReconciledPlots::add(Index group, const Forecaster& forecaster, PlotData& plot) {
  if (rows_.empty()) return;
  const TargetHistory& past = forecaster.past();
  ForecastRows& own = rows_[group];
  if (own.ticks.empty()) own = ForecastRows::ahead_of(past.series(), past.series().id);
  own.set(past, forecaster.forecast_ahead(levels_));
  plots_[group * own.targets.size() + past.target()] = &plot;
}

void ReconciledPlots::redraw(ThreadPool& pool) {
  if (rows_.empty()) return;
  reconcile_rows(panel_, std::ssize(levels_), rows_, pool);
  const std::size_t targets = panel_.schema().targets.size();
  const Index horizon = panel_.schema().horizon;
  for (std::size_t i = 0; i < plots_.size(); ++i) {
    if (plots_[i] == nullptr) continue;
    const auto means = rows_[i / targets].targets[i % targets].begin() + horizon;
    plots_[i]->lines.back().values.assign(means, means + horizon);
    plots_[i]->lines.back().band.assign(means + horizon, means + 3 * horizon);
  }
}

}  // namespace shoal
