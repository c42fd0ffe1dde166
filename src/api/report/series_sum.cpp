#include "api/report/series_sum.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>

namespace shoal {
namespace {

/// Less than this share of a sum cannot be seen in its plot.
constexpr double kUnseenShare = 0.01;

/// NaN stands for nothing, on either side.
void add_known_value(double value, double& sum) {
  if (!std::isnan(value)) sum = std::isnan(sum) ? value : sum + value;
}

/// The text of each time of `plots`, from the first at which none leaves out a value.
std::map<Tick, std::string_view> common_times(std::span<const PlotData* const> plots) {
  std::map<Tick, std::string_view> all;
  Tick start = -kEndOfTime;
  for (const PlotData* plot : plots) {
    if (plot->is_cut) start = std::max(start, plot->ticks.front());
  }
  for (const PlotData* plot : plots) {
    auto next = all.begin();
    const std::vector<std::string_view> texts = plot->time_texts();
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (plot->ticks[i] >= start)
        next = std::next(all.try_emplace(next, plot->ticks[i], texts[i]));
    }
  }
  return all;
}

/// The place in `ticks` of the first step of `plot`, which is negative if that is earlier. None
/// unless their steps are the same wherever both have some.
std::optional<Index> offset_in(std::span<const Tick> ticks, const PlotData& plot) {
  const auto own = std::ranges::lower_bound(plot.ticks, ticks.front());
  const auto all = std::ranges::lower_bound(ticks, plot.ticks.front());
  if (std::mismatch(own, plot.ticks.end(), all, ticks.end()).first != plot.ticks.end())
    return std::nullopt;
  return (all - ticks.begin()) - (own - plot.ticks.begin());
}

bool have_same_steps_ahead(const PlotData& a, const PlotData& b) {
  if (a.ahead() == nullptr || b.ahead() == nullptr) return a.ahead() == b.ahead();
  return std::ranges::equal(std::span(a.ticks).subspan(a.ahead()->from),
                            std::span(b.ticks).subspan(b.ahead()->from));
}

/// Sums at each place.
class PlotAdder {
 public:
  explicit PlotAdder(const std::map<Tick, std::string_view>& times)
      : nothing_(times.size(), NAN), volume_(times.size()) {
    sum_.plot = {.actual = nothing_, .filled = nothing_, .is_mean = true};
    for (const auto& [tick, text] : times) {
      sum_.plot.ticks.push_back(tick);
      (sum_.plot.times += text) += '\n';
    }
  }

  [[nodiscard]] std::span<const Tick> ticks() const { return sum_.plot.ticks; }

  void add(const PlotData& plot, Index offset) {
    PlotData& all = sum_.plot;
    const Index end = offset + std::ssize(plot.actual);
    history_ = std::max(history_, end);
    sum_.late += offset > 0 ? 1 : 0;
    if (plot.unplanned)
      all.unplanned = std::min(all.unplanned.value_or(kEndOfTime), offset + *plot.unplanned);
    for (Index place = std::max<Index>(0, offset); place < end; ++place) {
      const double actual = plot.actual[place - offset];
      add_known_value(actual, all.actual[place]);
      add_known_value(plot.value(place - offset), all.filled[place]);
      if (!std::isnan(actual)) volume_[place] += std::abs(actual);
    }
    for (const PlotData::Line& line : plot.lines) add(plot, line, offset);
    all.is_mean &= plot.is_mean;
    if (plot.ahead() == nullptr) return;
    const std::vector<double>& means = plot.means.empty() ? plot.ahead()->values : plot.means;
    has_means_ |= !plot.means.empty();
    all.means.resize(means.size());
    std::ranges::transform(all.means, means, all.means.begin(), std::plus());
    if (!plot.has_stopped) return;
    ++sum_.stopped;
    sum_.stopped_share += std::accumulate(means.begin(), means.end(), 0.0);
  }

  SeriesSum finish() && {
    PlotData& all = sum_.plot;
    if (sum_.stopped_share != 0)
      sum_.stopped_share /= std::accumulate(all.means.begin(), all.means.end(), 0.0);
    if (!has_means_) all.means.clear();
    all.actual.resize(history_);
    all.filled.resize(history_);
    const auto looks_same = [](double actual, double filled) {
      return std::isnan(filled) || std::abs(filled - actual) <= kUnseenShare * std::abs(filled);
    };
    if (std::ranges::equal(all.actual, all.filled, looks_same)) all.filled.clear();
    for (auto& [name, line] : lines_) {
      for (Index place = 0; place < history_; ++place) {
        if (line.volume[place] < (1 - kUnseenShare) * volume_[place]) line.values[place] = NAN;
      }
      const auto is_number = [](double value) { return !std::isnan(value); };
      const auto from = std::ranges::find_if(line.values, is_number);
      const auto to = std::find_if(line.values.rbegin(), line.values.rend(), is_number).base();
      if (from < to) all.lines.push_back({name, from - line.values.begin(), {from, to}});
    }
    std::ranges::stable_sort(all.lines, {}, &PlotData::Line::from);
    return std::move(sum_);
  }

 private:
  struct LineSum {
    std::vector<double> values;
    std::vector<double> volume;  ///< Of the actual values that those are forecasts of.
  };

  void add(const PlotData& plot, const PlotData::Line& line, Index offset) {
    LineSum& all = lines_[line.name];
    if (all.values.empty()) all = {nothing_, std::vector<double>(nothing_.size())};
    const bool is_ahead = &line == plot.ahead();
    const Index end = std::min<Index>(line.from + std::ssize(line.values),
                                      is_ahead ? std::ssize(plot.ticks) : std::ssize(plot.actual));
    for (Index place = std::max(line.from, -offset); place < end; ++place) {
      const double value = line.values[place - line.from];
      if (std::isnan(value) || (!is_ahead && std::isnan(plot.actual[place]))) continue;
      add_known_value(value, all.values[offset + place]);
      if (!is_ahead) all.volume[offset + place] += std::abs(plot.actual[place]);
    }
  }

  std::vector<double> nothing_;
  std::vector<double> volume_;  ///< The sum of the actual values' sizes.
  std::map<std::string, LineSum> lines_;
  Index history_ = 0;
  bool has_means_ = false;
  SeriesSum sum_;
};

}  // namespace

std::optional<SeriesSum> SeriesSum::of(std::span<const PlotData* const> plots) {
  const auto ends_alike = [&](const PlotData* plot) {
    return have_same_steps_ahead(*plot, *plots.front());
  };
  if (!std::ranges::all_of(plots, ends_alike)) return std::nullopt;
  PlotAdder adder(common_times(plots));
  for (const PlotData* plot : plots) {
    const std::optional<Index> offset = offset_in(adder.ticks(), *plot);
    if (!offset) return std::nullopt;
    adder.add(*plot, *offset);
  }
  return std::move(adder).finish();
}

}  // namespace shoal
