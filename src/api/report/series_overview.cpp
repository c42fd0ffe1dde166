#include "api/report/series_overview.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "api/report/page_parts.h"
#include "api/report/series_sum.h"
#include "data/table/groups.h"

namespace shoal {
namespace {

constexpr std::size_t kLargestShown = 6;

double sum_of_values(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The score of the lines that lie in the history of `plot`. It has only what misses need.
SeriesScore score_of_lines(const PlotData& plot) {
  SeriesScore score;
  for (const PlotData::Line& line : plot.lines) {
    for (Index i = 0; &line != plot.ahead() && i < std::ssize(line.values); ++i) {
      const double error = line.values[i] - plot.actual[line.from + i];
      if (std::isnan(error)) continue;
      score.volume += std::abs(plot.actual[line.from + i]);
      score.errors[kModel].absolute += std::abs(error);
      score.errors[kModel].signed_sum += error;
    }
  }
  return score;
}

/// Whether the medians of a sum add up to something that a reader would take for another total.
bool medians_mislead(const PlotData& sum) {
  if (sum.means.empty() || sum.ahead() == nullptr) return false;
  const double means = sum_of_values(sum.means);
  return std::abs(sum_of_values(sum.ahead()->values) - means) > 0.02 * std::abs(means);
}

/// What the forecast of a sum is.
std::string what_is_added(const PlotData& sum) {
  if (sum.is_mean) return "Its forecast is the sum of their mean forecasts.";
  if (medians_mislead(sum)) {
    return fmt::format(
        "Its forecast is the sum of their mean forecasts, which --point mean gives. The other "
        "forecasts here are medians, which add up to {:.0f}% of that.",
        100 * sum_of_values(sum.ahead()->values) / sum_of_values(sum.means));
  }
  return fmt::format(
      "Its forecast is the sum of their median forecasts, which is not the total's median{}",
      sum.means.empty() ? ". It runs low where values are sparse or have spikes; --point mean "
                          "gives forecasts that add up."
                        : ", but is within 2% of its mean.");
}

/// What a reader must know of a sum of `count` series.
std::vector<std::string> notes_on(const SeriesSum& sum, Index count) {
  std::vector<std::string> notes{
      fmt::format("The total adds up {} series. {}", count, what_is_added(sum.plot)),
      "It has no interval, since intervals do not add up; --totals gives the total its own."};
  if (sum.late > 0)
    notes.push_back(fmt::format("{} series {} after the plot does.", sum.late,
                                sum.late == 1 ? "begins" : "begin"));
  if (!sum.plot.filled.empty())
    notes.emplace_back(
        "Some series have gaps, so the actual total is too low there; the dotted line fills them "
        "in from each series' past.");
  if (sum.stopped > 0)
    notes.push_back(fmt::format(
        "{} series {} no values at the end, and {} still forecast, at {:.1f}% of the total.",
        sum.stopped, sum.stopped == 1 ? "has" : "have", sum.stopped == 1 ? "is" : "are",
        100 * sum.stopped_share));
  return notes;
}

/// The series of one target that have a plot, and the page's opening for them.
class OverviewWriter {
 public:
  OverviewWriter(const Schema& schema, std::span<const ListedSeries> all, Index target,
                 Quantity quantity, PlotWriter& writer)
      : schema_(schema),
        all_(all),
        target_(target),
        quantity_(quantity),
        writer_(writer),
        levels_(schema.by.size() + 1) {
    for (Index i = 0; i < std::ssize(all); ++i) {
      if (all[i].result.target == target && !all[i].result.plot.actual.empty()) {
        levels_[all[i].summed].push_back(i);
        shown_.push_back(i);
      }
    }
  }

  Json write() && {
    if (shown_.empty()) return {};
    json_ = {{"target", schema_.targets[target_].name},
             {"adds_up", quantity_.adds_up},
             {"notes", Json::array()},
             {"rankings", Json::array()}};
    if (shown_.size() == 1) {
      open_on(shown_.front());
      return std::move(json_);
    }
    json_["is_total"] = true;
    if (levels_.back().empty()) {
      open_on_sum();
    } else {
      open_on(levels_.back().front());
    }
    if (levels_.size() > 2) add_largest("totals", levels_[levels_.size() - 2]);
    add_largest("series", levels_.front());
    return std::move(json_);
  }

 private:
  void open_on(const PlotData& plot, const Outlook& outlook, const SeriesScore& score) {
    json_["plot"] = writer_.plot_json(plot, target_);
    if (outlook.steps > 0) {
      json_["outlook"] = {{"steps", outlook.steps},
                          {"sum", outlook.sum},
                          {"lag", outlook.lag},
                          {"before", outlook.before},
                          {"change", quantity_.is_positive ? Json(outlook.change()) : Json()}};
    }
    if (!quantity_.is_positive || score.volume <= 0) return;
    json_["miss"] = 100 * score.errors[kModel].absolute / score.volume;
    json_["bias"] = 100 * score.errors[kModel].signed_sum / score.volume;
  }

  void open_on(Index place) {
    const ListedSeries& one = all_[place];
    json_["net"] = place;
    open_on(one.result.plot, one.outlook, one.result.counts ? one.result.score : SeriesScore());
  }

  void open_on_sum() {
    std::vector<const PlotData*> plots;
    plots.reserve(levels_.front().size());
    for (const Index place : levels_.front()) plots.push_back(&all_[place].result.plot);
    const auto sum = quantity_.adds_up ? SeriesSum::of(plots) : std::nullopt;
    if (!sum) {
      json_["notes"].push_back(fmt::format("There is no total, since {}.",
                                           quantity_.adds_up ? "the series do not share their times"
                                           : quantity_.is_positive ? "percentages do not add up"
                                                                   : "many values are negative"));
      return;
    }
    json_["notes"] = notes_on(*sum, std::ssize(plots));
    PlotData shown = sum->plot;
    const bool takes_means = medians_mislead(shown);
    if (takes_means) shown.lines.back().values = shown.means;
    // The past forecasts are medians, so their miss is not that of the means.
    open_on(shown, Outlook(shown, schema_.targets[target_].season),
            takes_means ? SeriesScore() : score_of_lines(shown));
    json_["of_means"] = takes_means || shown.is_mean;
    if (takes_means) json_["plot"]["medians"] = plotted(sum->plot.ahead()->values);
    if (!shown.filled.empty()) json_["plot"]["filled"] = plotted(shown.filled);
  }

  void add_largest(std::string_view kind, std::vector<Index>& places) {
    if (places.empty()) return;
    double whole = 0;
    for (const Index place : places) whole += all_[place].size();
    std::ranges::stable_sort(places, std::greater(), [&](Index place) {
      return std::pair(all_[place].size(), all_[place].result.score.volume);
    });
    const auto largest = std::span(places).first(std::min(kLargestShown, places.size()));
    Json shares = Json::array();
    for (const Index place : largest)
      shares.push_back(json_.contains("plot") ? 100 * all_[place].size() / whole : NAN);
    json_["rankings"].push_back({{"kind", kind},
                                 {"count", places.size()},
                                 {"nets", std::vector(largest.begin(), largest.end())},
                                 {"shares", std::move(shares)}});
  }

  const Schema& schema_;
  std::span<const ListedSeries> all_;
  Index target_;
  Quantity quantity_;
  PlotWriter& writer_;
  std::vector<std::vector<Index>> levels_;  ///< Places in `all_`, by how many columns they sum.
  std::vector<Index> shown_;                ///< Those of all levels.
  Json json_;
};

}  // namespace

ListedSeries::ListedSeries(const Schema& schema, TargetResult own)
    : result(std::move(own)),
      outlook(result.plot, schema.targets[result.target].season),
      summed(result.id.find('*') == std::string::npos
                 ? 0
                 : std::ranges::count(split_id(result.id, schema.by.size()), "*")) {
  // A backtest's lines do not say what they are.
  if (outlook.steps == 0) result.plot.is_mean = result.score.by_squares;
}

double ListedSeries::size() const {
  if (outlook.steps > 0)
    return std::abs(result.plot.means.empty() ? outlook.sum : sum_of_values(result.plot.means)) /
           static_cast<double>(outlook.steps);
  return result.score.weight > 0 ? result.score.volume / result.score.weight : 0;
}

Json overview_json(const Schema& schema, std::span<const ListedSeries> all, Index target,
                   Quantity quantity, PlotWriter& writer) {
  return OverviewWriter(schema, all, target, quantity, writer).write();
}

std::vector<Index> series_in(const Json& overview) {
  std::vector<Index> places;
  for (const Json& ranking : overview["rankings"]) {
    for (const Json& place : ranking["nets"]) places.push_back(place.get<Index>());
  }
  return places;
}

}  // namespace shoal
