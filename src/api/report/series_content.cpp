#include "api/report/series_content.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/page_parts.h"
#include "api/report/series_overview.h"
#include "data/table/groups.h"

namespace shoal {
namespace {

/// Whether next to none of the plotted values' volume is negative, as returns of goods might be.
bool is_plotted_positive(std::span<const ListedSeries> all, Index target) {
  double negative = 0;
  double positive = 0;
  for (const ListedSeries& one : all) {
    if (one.result.target != target) continue;
    for (const double value : one.result.plot.actual) {
      if (!std::isnan(value)) (value < 0 ? negative : positive) += std::abs(value);
    }
  }
  return negative <= 0.05 * positive;
}

/// What a reader calls one step of that calendar.
std::string_view step_noun(std::string_view calendar) {
  constexpr std::array<std::array<std::string_view, 2>, 9> kNouns{
      {{"hourly", "hour"},
       {"daily", "day"},
       {"business days", "business day"},
       {"weekly", "week"},
       {"monthly", "month"},
       {"month ends", "month"},
       {"quarterly", "quarter"},
       {"quarter ends", "quarter"},
       {"yearly", "year"}}};
  for (const auto& [name, noun] : kNouns) {
    if (calendar == name) return noun;
  }
  return "step";
}

bool has_no_good_net(const TargetResult& result) {
  return result.status == Status::diverged ||
         (result.falls_back && result.status != Status::constant);
}

/// The weighted absolute percentage error.
double miss_of(const Metrics& metrics, ForecastSource source = kModel) {
  return metrics.metrics(source)[2];
}

class SeriesContent {
 public:
  SeriesContent(const SeriesPage& page, SeriesEvaluation scores)
      : page_(page),
        schema_(page.schema),
        scores_(std::move(scores)),
        step_(step_noun(page.calendar)),
        writer_(schema_, scores_.band_name()) {
    all_.reserve(scores_.targets.size());
    for (TargetResult& result : scores_.targets) all_.emplace_back(schema_, std::move(result));
    // A total repeats the series in it, so only those are scored together.
    const bool has_lowest = std::ranges::count(all_, 0, &ListedSeries::summed) > 0;
    scores_.targets.clear();
    for (const ListedSeries& one : all_) {
      const TargetResult& own = one.result;
      if (one.summed == 0 || !has_lowest)
        scores_.targets.push_back(
            {own.id, own.target, own.status, own.falls_back, own.counts, own.score});
    }
    const bool has_plots = std::ranges::any_of(
        all_, [](const ListedSeries& one) { return !one.result.plot.actual.empty(); });
    for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
      overall_.push_back(scores_.totals(t));
      const bool is_positive = has_plots ? is_plotted_positive(all_, t) : !page.was_negative[t];
      quantities_.push_back({is_positive, is_positive && !schema_.targets[t].whole});
      common_.is_positive &= is_positive;
      common_.adds_up &= quantities_.back().adds_up;
    }
    has_forecasts_ =
        std::ranges::any_of(all_, [](const ListedSeries& one) { return one.outlook.steps > 0; });
  }

  Json write() {
    std::vector<std::string> verdicts;
    std::vector<std::string> seasons;
    Json overviews = Json::array();
    for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
      verdicts.push_back(verdict(schema_, scores_, t));
      const Index season = schema_.targets[t].season;
      seasons.push_back(season > 1 ? count_of(season, step_) : "none");
      if (Json own = overview_json(schema_, all_, t, quantities_[t], writer_); !own.is_null())
        overviews.push_back(std::move(own));
    }
    const Json good =
        scores_.in_sample ? Json() : Json(std::ranges::all_of(overall_, &Metrics::beats_baseline));
    Json table = scores_table(schema_, scores_);
    table["title"] = page_.heading(scores_);
    Json content{{"verdict",
                  {{"text", fmt::format("{}", fmt::join(verdicts, " "))},
                   {"plain", plain_verdict()},
                   {"good", good}}},
                 {"facts", counts_json()},
                 {"warnings", std::vector(page_.warnings.begin(), page_.warnings.end())},
                 {"tables", Json::array({std::move(table)})},
                 {"step", step_},
                 {"ratio_label", ratio_label()},
                 {"columns", columns_json()}};
    if (step_ == "step" && !page_.calendar.empty())
      content["facts"].push_back(Json::array({"Steps", page_.calendar}));
    content["facts"].push_back(Json::array({"Horizon", count_of(schema_.horizon, step_)}));
    content["facts"].push_back(
        Json::array({"Season", fmt::format("{}", fmt::join(seasons, ", "))}));
    if (common_.is_positive) content["ranking"] = ranking_text();
    content["nets"] = nets_json(overviews, content["warnings"]);
    content["overviews"] = std::move(overviews);
    content["times"] = writer_.times_json();
    return content;
  }

 private:
  [[nodiscard]] bool has_several() const { return schema_.targets.size() > 1; }

  [[nodiscard]] Json counts_json() const {
    std::array<std::set<std::string_view>, 2> ids;
    for (const ListedSeries& one : all_) ids[one.summed > 0 ? 1 : 0].insert(one.result.id);
    Json facts = Json::array();
    if (!ids[0].empty() && !schema_.by.empty())
      facts.push_back(Json::array({"Series", ids[0].size()}));
    if (!ids[1].empty()) facts.push_back(Json::array({"Totals", ids[1].size()}));
    return facts;
  }

  /// The size of the misses, in words that need no statistics. Empty if no percentage can say it.
  [[nodiscard]] std::string plain_verdict() const {
    constexpr std::array kRules{"", "Repeating the latest value", "Repeating the season before",
                                "Taking the mean of the past", "Taking the median of the past"};
    std::vector<std::string> sentences;
    for (std::size_t t = 0; t < overall_.size(); ++t) {
      const Metrics& all = overall_[t];
      if (scores_.in_sample || !common_.is_positive || all.points() == 0) return "";
      sentences.push_back(fmt::format(
          "{} {} missed the actual {} by {:.1f}% on average. {} missed by {:.1f}%.",
          t == 0 ? fmt::format("On past {}s that it had not seen,", step_) : "Likewise,",
          all.series() > 1 ? "the forecast of a series" : "the forecast", schema_.targets[t].name,
          miss_of(all), kRules[all.baseline()], miss_of(all, all.baseline())));
    }
    return fmt::format("{}", fmt::join(sentences, " "));
  }

  [[nodiscard]] std::string ratio_label() const {
    if (has_several()) return "error / baseline's";
    return fmt::format("{} / {}'s", overall_[0].any_by_squares() ? "error" : "MAE",
                       name_of(overall_[0].baseline()));
  }

  [[nodiscard]] std::string ranking_text() const {
    return fmt::format(
        "The worst come first. The excess miss is how much more a series misses each {} than "
        "it would at the {} of all series, so a large series that is forecast badly leads.",
        step_, has_several() ? "miss %" : fmt::format("{:.1f}%", miss_of(overall_[0])));
  }

  /// In the order of cells_json().
  [[nodiscard]] Json columns_json() const {
    Json columns = Json::array({id_heading(schema_)});
    const auto add = [&](std::string_view name, std::string_view format, std::string_view hint,
                         bool is_listed = true) {
      columns.push_back(
          {{"name", name}, {"format", format}, {"hint", hint}, {"listed", is_listed}});
    };
    if (common_.is_positive) {
      add("excess miss", "amount", "Its mean miss, less what is usual for its size");
      add("miss", "percent", "Its misses as a share of its actual values (WAPE)");
    }
    if (has_forecasts_) {
      add("forecast", "amount",
          fmt::format("The {} over the {} ahead", common_.adds_up ? "sum" : "mean",
                      count_of(schema_.horizon, step_)));
    } else {
      add("size", "amount", "The mean size of the actual values that were scored");
    }
    if (common_.is_positive) {
      if (has_forecasts_)
        add("change", "change", "Against the latest stretch at the same point of the season");
      add("bias", "change", "How far its forecasts ran above the actual values", !has_forecasts_);
    }
    add("MAE", "", "Its mean miss", !common_.is_positive);
    add(has_several() ? "baseline's MAE" : fmt::format("{}'s MAE", name_of(overall_[0].baseline())),
        "", "The same for the best simple forecast", false);
    add("MASE", "", "Its MAE as a share of the usual change in its history", false);
    add("status", "", "How its training ended", false);
    return columns;
  }

  [[nodiscard]] Json cells_json(const ListedSeries& one) const {
    const TargetResult& result = one.result;
    const Metrics own(result.score);
    const std::string& target = schema_.targets[result.target].name;
    // What is a share of nothing is left out, as is the score of a series that has none.
    const double percent = result.score.volume > 0 ? 100 / result.score.volume : NAN;
    const SeriesScore::Errors& errors = result.score.errors[kModel];
    std::vector<double> numbers;
    if (common_.is_positive) numbers = {excess_of(one), percent * errors.absolute};
    const double forecast =
        one.outlook.sum / static_cast<double>(common_.adds_up ? 1 : one.outlook.steps);
    // Beside its misses, the median of a sparse series is often 0 in all but its last digits.
    const bool is_nothing = common_.adds_up && forecast < own.metrics(kModel)[0] / 200;
    numbers.push_back(!has_forecasts_ ? one.size() : is_nothing ? 0 : forecast);
    if (common_.is_positive) {
      if (has_forecasts_) numbers.push_back(one.outlook.change());
      numbers.push_back(percent * errors.signed_sum);
    }
    numbers.insert(numbers.end(),
                   {own.metrics(kModel)[0], own.metrics(overall_[result.target].baseline())[0],
                    own.metrics(kModel)[5]});
    Json cells = Json::array({schema_.by.empty() ? target
                              : has_several()    ? fmt::format("{}: {}", result.id, target)
                                                 : result.id});
    for (const double number : numbers) cells.push_back(rounded(number, 9));
    cells.push_back(is_new(result) ? "new" : kStatuses[result.status]);
    return cells;
  }

  /// "region north · every store", where the id has "north,*".
  [[nodiscard]] std::string label_of(const TargetResult& result) const {
    std::vector<std::string> parts = split_id(result.id, schema_.by.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i] = parts[i] == "*" ? "every " + schema_.by[i] : schema_.by[i] + ' ' + parts[i];
    if (has_several()) parts.push_back(schema_.targets[result.target].name);
    return fmt::format("{}", fmt::join(parts, " · "));
  }

  /// Whether only the data has it, and the model does not.
  static bool is_new(const TargetResult& result) {
    return !result.counts && result.status == Status::not_started && !result.falls_back;
  }

  [[nodiscard]] double ratio_of(const TargetResult& result) const {
    return result.counts ? Metrics(result.score).ratio(overall_[result.target].baseline()) : NAN;
  }

  /// Its mean miss, less that of a series of its size that misses by the usual share.
  [[nodiscard]] double excess_of(const ListedSeries& one) const {
    const SeriesScore& score = one.result.score;
    if (!one.result.counts || one.summed > 0 || score.points == 0) return NAN;
    const double usual = miss_of(overall_[one.result.target]) / 100;
    return (score.errors[kModel].absolute - usual * score.volume) / score.weight;
  }

  /// What the list is sorted by. It has no unit, so that targets can be compared.
  [[nodiscard]] double badness_of(const ListedSeries& one) const {
    if (!common_.is_positive) return ratio_of(one.result);
    const double usual = overall_[one.result.target].metrics(kModel)[0];
    return usual > 0 ? excess_of(one) / usual : excess_of(one);
  }

  Json nets_json(const Json& overviews, Json& warnings) {
    std::vector<double> badness;
    std::vector<double> sizes;
    for (const ListedSeries& one : all_) {
      badness.push_back(has_no_good_net(one.result) ? HUGE_VAL : badness_of(one));
      sizes.push_back(one.size());
    }
    for (const Json& overview : overviews) {
      for (const Index place : series_in(overview)) sizes[place] = HUGE_VAL;
    }
    const std::vector<bool> chosen = choose_plotted(badness, sizes, warnings);
    Json nets = Json::array();
    for (const ListedSeries& one : all_) {
      const TargetResult& result = one.result;
      const bool is_plotted = chosen[nets.size()];
      Json& net = nets.emplace_back(Json{{"cells", cells_json(one)},
                                         {"ratio", rounded(ratio_of(result), 9)},
                                         {"badness", rounded(badness_of(one), 9)}});
      if (has_no_good_net(result)) net["failed"] = true;
      if (one.summed > 0) net["is_total"] = true;
      if (has_no_good_net(result) && result.falls_back)
        net["note"] = "It has no net of its own; a fallback stands in.";
      if (!result.counts)
        net["note"] = is_new(result)
                          ? "It is new since training, so it has no scores."
                          : "Too short to hold steps out; its scores are on its training steps.";
      if (!is_plotted) continue;
      if (schema_.by.size() > 1) net["label"] = label_of(result);
      if (!result.curves.empty()) net["curves"] = curves_json(result.curves, "net");
      if (!result.plot.actual.empty()) net["plot"] = writer_.plot_json(result.plot, result.target);
    }
    return nets;
  }

  const SeriesPage& page_;
  const Schema& schema_;
  SeriesEvaluation scores_;  ///< Of the series that are no totals, and with no plots.
  std::string_view step_;
  PlotWriter writer_;
  std::vector<ListedSeries> all_;
  std::vector<Metrics> overall_;  ///< For each target, as are the quantities.
  std::vector<Quantity> quantities_;
  Quantity common_;  ///< What holds for all targets.
  bool has_forecasts_ = false;
};

}  // namespace

Json series_content(const SeriesPage& page, SeriesEvaluation scores) {
  return SeriesContent(page, std::move(scores)).write();
}

}  // namespace shoal
