#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/application.h"
#include "api/apply/forecast_table.h"
#include "api/apply/reconciled_rows.h"
#include "api/apply/series_forecast.h"
#include "api/apply/series_influences.h"
#include "api/apply/series_visitor.h"
#include "api/report/level_scores.h"
#include "api/report/series_scores.h"
#include "data/series/usual_plan.h"

namespace shoal {
namespace {

/// A forecaster applied to new rows.
class SeriesApplication final : public Application {
 public:
  explicit SeriesApplication(ModelInput& input)
      : input_(input), schema_(input.model.schema), model_(input.model) {}

  Answers forecast(const Data* future) override { return forecast_series(input_, future); }
  Answers explain(const Data* future) override { return forecast_series(input_, future, true); }

  /// Each row from the steps before it.
  Answers predict() override {
    SeriesVisitor visitor(input_);
    Frame result = input_.leading_columns();
    const Index first_answer = std::ssize(result.columns);
    for (const Target& target : schema_.targets)
      result.columns.push_back(
          empty_numbers(answer_name("prediction", schema_, target), result.rows));
    const auto predict_one = [&](const SeriesVisitor::Visit& one) {
      const TargetHistory& past = one.forecaster.past();
      const Series& series = past.series();
      Column& answers = result.columns[first_answer + past.target()];
      const auto store = [&](Index origin, std::span<const double> values) {
        if (series.has_row(origin)) answers.numbers[series.rows[origin]] = Packed(values.front());
      };
      constexpr Index kTaskOrigins = 4096;
      const Origins all{one.first, series.history + 1 - one.first};
      if (one.forecaster.runs_through()) return one.forecaster.for_each(all, 1, {}, store);
      input_.engine.pool.for_each(ceil_div(all.count, kTaskOrigins), [&](Index task) {
        one.forecaster.for_each(all.part(task * kTaskOrigins, kTaskOrigins), 1, {}, store);
      });
    };
    visitor.for_each([](const Series&, const GroupModel*) { return Index{0}; }, predict_one);
    input_.answer_repeats(result);
    return {std::move(result), visitor.rows_without_net, visitor.fallbacks};
  }

  Report evaluate() override {
    SeriesVisitor visitor(input_);
    const std::optional<Tick> start = input_.start();
    const std::array band = band_of(input_.settings);
    const Index targets = std::ssize(schema_.targets);
    // With no --start, the steps that training has not seen; if no series has any, all of them.
    const auto has_news = [&](Index group) {
      const GroupModel* trained = model_.find(visitor.id_of(group));
      return std::ranges::any_of(input_.data->groups.rows(group), [&](Index row) {
        return input_.data->encoder.has_target(row) &&
               (trained == nullptr ? model_.serves_new_ids()
                                   : input_.data->times->ticks()[row] > trained->series->last);
      });
    };
    const bool only_news = !start && std::ranges::any_of(visitor.groups(), has_news);
    const auto first_origin = [&](const Series& series, const GroupModel* trained) {
      return start                             ? series.steps_until(*start - 1)
             : only_news && trained != nullptr ? series.steps_until(trained->series->last)
                                               : 0;
    };

    std::vector<TargetResult> results(visitor.panel().size() * targets);
    std::atomic<bool> any_seen{false};
    std::atomic<Index> unscored{0};
    visitor.for_each(first_origin, [&](const SeriesVisitor::Visit& one) {
      const TargetHistory& past = one.forecaster.past();
      const Series& series = past.series();
      const bool naive = !one.forecaster.serves(series.history);

      // MASE takes its scale from the steps before, unless those are too few to have one.
      const bool has_scale = one.first - past.start() >= past.season() + 3;
      TargetResult& result = results[one.group * targets + past.target()];
      result = {.id = std::string(visitor.id_of(one.group)),
                .target = past.target(),
                .status = one.trained_target.status,
                .falls_back = naive,
                .score = score_forecasts(one.forecaster, scored_origins(one.forecaster, one.first),
                                         has_scale ? one.first : series.history, band)};
      if (result.score.points > 0 && one.trained != nullptr &&
          series.ticks[one.first] <= one.trained->series->last)
        any_seen = true;
      if (start || only_news)
        unscored +=
            std::max<Index>(0, std::min(one.first, series.history) -
                                   std::max(past.start(), first_origin(series, one.trained)));
    });

    SeriesEvaluation evaluation{.band = band, .rows_without_net = visitor.rows_without_net};
    for (const Index group : visitor.groups()) {
      for (TargetResult& result : std::span(results).subspan(group * targets, targets)) {
        if (result.score.points > 0) evaluation.targets.push_back(std::move(result));
      }
    }
    const std::string& source = input_.data->frame->source;
    if (evaluation.targets.empty())
      fail(
          "{}: no step{} has both a target and enough steps before it; give each series' history "
          "too",
          source, start ? " from --start on" : "");
    if (any_seen) {
      input_.warnings.push_back(
          fmt::format("{}: the nets trained on some of these steps, so the scores flatter them; "
                      "score later rows, or use backtest",
                      source));
    }
    if (unscored > 0) {
      input_.warnings.push_back(
          fmt::format("{}: {} had too little history to be forecast and scored; give each series' "
                      "earlier rows too",
                      source, count_of(unscored, "step")));
    }
    evaluation.in_sample = any_seen;
    if (input_.data->has_totals()) mark_totals(schema_, evaluation);
    return input_.report_of(std::move(evaluation));
  }

  Plots plots(const Data* future) override {
    SeriesVisitor visitor(input_, future, input_.data->has_totals());
    ReconciledPlots reconciled(visitor.panel());
    std::atomic<bool> lacks_known{false};
    std::vector<std::vector<PlotData>> all(visitor.panel().size());
    SeriesInfluences influences(input_, visitor.groups());
    visitor.for_each({}, [&](const SeriesVisitor::Visit& one) {
      influences.add(one);
      const TargetHistory& past = one.forecaster.past();
      all[one.group].resize(schema_.targets.size());
      PlotData& plot = all[one.group][past.target()] = PlotData::of(past, *input_.data->times);
      plot.add_held_out(past.series(), one.trained_target.held_out_forecasts);
      plot.add_known(schema_, past.series());
      if (!plot.unplanned) return add_forecast(one, past, plot, reconciled);
      lacks_known = true;
      const Series planned = with_usual_plan(schema_, past.series());
      add_forecast(one, model_.history(planned, past.target()), plot, reconciled);
    });
    if (lacks_known) {
      input_.warn_or_fail(
          "where a known column is not given for a step ahead, the plotted forecast takes its "
          "usual recent value; give the plan in --future FILE, or in rows after the history whose "
          "target is empty");
    }
    reconciled.redraw(input_.engine.pool);
    Plots plots{.influences = influences.summary()};
    for (const Index group : visitor.groups())
      plots.series.emplace(visitor.id_of(group), std::move(all[group]));
    return plots;
  }

 private:
  /// `past` takes the place of the visit's own.
  void add_forecast(const SeriesVisitor::Visit& one, const TargetHistory& past, PlotData& plot,
                    ReconciledPlots& reconciled) const {
    ForecastRequest request = input_.settings.forecast;
    const auto forecaster = [&] {
      return model_.forecaster(input_.engine.device, past, one.members, one.trained_target,
                               request);
    };
    const Forecaster as_asked = forecaster();
    plot.add_forecast("forecast", as_asked, usual_band());
    reconciled.add(one.group, as_asked, plot);
    request.point = Point::mean;
    if (!plot.is_mean && model_.mixing) plot.means = forecaster().forecast_ahead();
  }

  ModelInput& input_;
  const Schema& schema_;
  const TrainedModel& model_;
};

}  // namespace

std::unique_ptr<Application> make_series_application(ModelInput& input) {
  return std::make_unique<SeriesApplication>(input);
}

}  // namespace shoal
