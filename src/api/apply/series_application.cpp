#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/application.h"
#include "api/apply/forecast_table.h"
#include "api/input.h"
#include "api/report/series_scores.h"
#include "base/append.h"
#include "base/examples.h"
#include "data/series/panel.h"

namespace shoal {
namespace {

std::string why_naive(const SeriesTarget& trained_target, const Forecaster& forecaster) {
  const TargetHistory& past = forecaster.past();
  if (!forecaster.first_served())
    return fmt::format("it has no net: {}", kStatuses[trained_target.status]);
  return fmt::format("{} of history, and its net needs {}",
                     count_of(past.series().history - past.start(), "step"),
                     *forecaster.first_served() - past.start());
}

/// The steps by which shared nets can measure a series that is new to them.
Index steps_to_measure(const Ensemble& ensemble) {
  Index steps = 0;
  for (Index i = 0; i < std::ssize(ensemble.members); ++i)
    steps =
        std::max(steps, ensemble.member<SeriesMember>(i).least_steps(ensemble.transform.season));
  return steps;
}

/// A forecaster applied to new rows.
class SeriesApplication final : public Application {
 public:
  explicit SeriesApplication(ModelInput& input)
      : input_(input),
        schema_(input.model.schema),
        model_(input.model),

        groups_(input.data->groups.sorted()) {
    if (!input.chosen) return;
    std::erase_if(groups_, [&](Index group) { return id_of(group) != *input.chosen; });
    if (groups_.empty())
      fail("{} has no rows of the id {}", input.data->frame->source, quote(*input.chosen));
  }

  /// The steps after the origin. `future` may be null.
  Answers forecast(const Data* future) override {
    const Index horizon = input_.horizon();
    open(future);
    const Times& times = *input_.data->times;
    const std::vector<QuantileLevel> levels = levels_of(input_.settings);
    std::vector<ForecastRows> rows(panel_->size());
    std::vector<ForecastRemarks> remarks(panel_->size());
    const auto lay_out = [&](const Series& series, Index group) {
      ForecastRows& own = rows[group] = ForecastRows::ahead_of(series, id_of(group));
      own.ticks.resize(horizon);
      if (series.is_dormant()) remarks[group].dormant = "at " + times.text(own.cutoff);
    };
    const auto forecast_one = [&](const Visit& one) {
      const Series& series = one.forecaster.past().series();
      if (one.forecaster.serves(series.history))
        remarks[one.group].unplanned = check_known(series, one.group, horizon);
      // Intervals that belong to other nets, or to none, are measured on this history.
      const bool measured = !one.trained_target.falls_back && one.forecaster.serves(series.history);
      rows[one.group].set(one.forecaster, one.forecaster.forecast_ahead(),
                          measured || levels.empty()
                              ? one.trained_target.intervals
                              : Intervals::measure(one.forecaster, series.history),
                          levels);
      if (one.trained != nullptr && rows[one.group].cutoff < one.trained->series->last)
        remarks[one.group].stale = "it ends at " + times.text(rows[one.group].cutoff);
    };
    for_each({}, forecast_one, lay_out);
    report_forecasts(remarks, rows);
    add_ids_without_history(horizon, levels, rows);
    std::erase_if(rows, [](const ForecastRows& own) { return own.ticks.empty(); });
    std::ranges::sort(rows, {}, &ForecastRows::id);
    return {forecast_table(schema_, times, rows, levels, false), rows_without_net_, fallbacks_};
  }

  /// Each row from the steps before it.
  Answers predict() override {
    open(nullptr);
    Frame result = input_.leading_columns();
    const Index first_answer = std::ssize(result.columns);
    for (const Target& target : schema_.targets)
      result.columns.push_back(
          empty_numbers(answer_name("prediction", schema_, target), result.rows));
    const auto predict_one = [&](const Visit& one) {
      const TargetHistory& past = one.forecaster.past();
      const Series& series = past.series();
      Column& answers = result.columns[first_answer + past.target()];
      const auto store = [&](Index origin, std::span<const double> values) {
        if (series.has_row(origin)) answers.numbers[series.rows[origin]] = Packed(values.front());
      };
      constexpr Index kTaskOrigins = 4096;
      const Origins all{one.first, series.history + 1 - one.first};
      if (one.forecaster.runs_through()) return one.forecaster.for_each(all, store);
      input_.engine.pool.for_each(ceil_div(all.count, kTaskOrigins), [&](Index task) {
        one.forecaster.for_each(all.part(task * kTaskOrigins, kTaskOrigins), store);
      });
    };
    for_each([](const Series&, const GroupModel*) { return Index{0}; }, predict_one);
    input_.answer_repeats(result);
    return {std::move(result), rows_without_net_, fallbacks_};
  }

  Report evaluate() override {
    open(nullptr);
    const std::optional<Tick> start = input_.start();
    const std::array band = band_of(input_.settings);
    const Index targets = std::ssize(schema_.targets);
    // With no --start, the steps that training has not seen; if no series has any, all of them.
    const auto has_news = [&](Index group) {
      const GroupModel* trained = model_.find(id_of(group));
      return std::ranges::any_of(input_.data->groups.rows(group), [&](Index row) {
        return input_.data->encoder.has_target(row) &&
               (trained == nullptr ? model_.pooling != Pooling::none
                                   : input_.data->times->ticks()[row] > trained->series->last);
      });
    };
    const bool only_news = !start && std::ranges::any_of(groups_, has_news);
    const auto first_origin = [&](const Series& series, const GroupModel* trained) {
      return start                             ? series.steps_until(*start - 1)
             : only_news && trained != nullptr ? series.steps_until(trained->series->last)
                                               : 0;
    };

    std::vector<TargetResult> results(panel_->size() * targets);
    std::atomic<bool> any_seen{false};
    std::atomic<Index> unscored{0};
    for_each(first_origin, [&](const Visit& one) {
      const TargetHistory& past = one.forecaster.past();
      const Series& series = past.series();
      const bool naive = !one.forecaster.serves(series.history);
      const Band interval{one.trained_target.intervals, band};
      TargetResult& result = results[one.group * targets + past.target()];
      result = {.id = std::string(id_of(one.group)),
                .target = past.target(),
                .status = one.trained_target.status,
                .falls_back = naive,
                .score = score_forecasts(
                    one.forecaster, scored_origins(one.forecaster, one.first), one.first,
                    naive == one.trained_target.falls_back ? &interval : nullptr)};
      if (result.score.points > 0 && one.trained != nullptr &&
          series.ticks[one.first] <= one.trained->series->last)
        any_seen = true;
      if (start || only_news)
        unscored +=
            std::max<Index>(0, std::min(one.first, series.history) -
                                   std::max(past.start(), first_origin(series, one.trained)));
    });

    SeriesEvaluation evaluation{.band = band, .rows_without_net = rows_without_net_};
    for (const Index group : groups_) {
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
    return input_.report_of(std::move(evaluation));
  }

  Plots plots(const Data* future) override {
    open(future);
    std::atomic<bool> lacks_known{false};
    std::vector<std::vector<PlotData>> all(panel_->size());
    for_each({}, [&](const Visit& one) {
      const TargetHistory& past = one.forecaster.past();
      all[one.group].resize(schema_.targets.size());
      PlotData& plot = all[one.group][past.target()] = PlotData::of(past, *input_.data->times);
      plot.add_held_out(past.series(), one.trained_target.held_out_forecasts);
      if (first_unknown(schema_, past.series())) {
        lacks_known = true;
      } else {
        plot.add_forecast("forecast", one.forecaster, one.trained_target.intervals, usual_band());
      }
    });
    if (lacks_known) {
      input_.warn_or_fail(
          "a forecast is plotted only where the known columns are given for its steps; give them "
          "in --future FILE, or in rows after the history whose target is empty");
    }
    Plots by_id;
    for (const Index group : groups_) by_id.emplace(id_of(group), std::move(all[group]));
    return by_id;
  }

 private:
  /// One target of one series, with what the model has for it.
  struct Visit {
    Index group;
    const GroupModel* trained;  ///< Null for an id that training never saw.
    const SeriesTarget& trained_target;
    const Forecaster& forecaster;
    Index first;  ///< The first origin that may be used.
  };

  /// What to tell the user about one series.
  struct Remarks {
    std::string no_forecast;
    std::string fallback;
    std::string other_calendar;
    bool is_known = false;  ///< Whether it has a history, and the model could have nets for it.
  };

  struct ForecastRemarks {
    std::string stale;
    std::string dormant;
    std::string unplanned;
  };

  /// Gives the first origin that a job wants. A job with none wants the steps ahead.
  using FirstOrigin = std::function<Index(const Series&, const GroupModel*)>;

  /// Visits every series that can be forecast, from many threads, and then reports on the others.
  /// `on_series` first gets each that has a history; with it, none of those goes without a
  /// forecast.
  void for_each(const FirstOrigin& first_origin, const std::function<void(const Visit&)>& visit,
                const std::function<void(const Series&, Index group)>& on_series = {}) {
    std::vector<Remarks> remarks(groups_.size());
    input_.engine.pool.for_each(std::ssize(groups_), [&](Index i) {
      const Index group = groups_[i];
      const Series series =
          first_origin ? panel_->series(group) : panel_->series_to_forecast(group);
      const GroupModel* trained = model_.find(id_of(group));
      if (series.history == 0) {
        if (!on_series) remarks[i].no_forecast = "no row has a target";
        return;
      }
      if (on_series) on_series(series, group);
      if (trained == nullptr && model_.pooling == Pooling::none) {
        (on_series ? remarks[i].fallback : remarks[i].no_forecast) = "training never saw it";
        if (!on_series) return;
      } else {
        remarks[i].is_known = true;
      }
      if (trained != nullptr)
        remarks[i].other_calendar =
            trained->series
                ->calendar_change(series.calendar.describe(schema_.clock->decimals), series.history)
                .value_or("");

      for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
        const TargetHistory past(series, t, schema_.targets[t].season);
        if (past.start() == series.history) continue;
        const SeriesTarget untrained{Status::too_few_rows};
        const Ensemble no_members;
        const SeriesTarget& trained_target =
            trained != nullptr ? trained->series->targets[t] : untrained;
        const Ensemble& shared = model_.shared[t];
        Index first = first_origin ? first_origin(series, trained) : series.history;
        std::optional<SeriesScale> scale = trained_target.shared_scale;
        if (!scale && shared.is_trained()) {
          first =
              std::max(first, std::min(series.history, past.start() + steps_to_measure(shared)));
          scale = SeriesScale::measure(schema_, past, shared.transform, first);
        }
        const Forecaster forecaster(
            input_.engine.device, schema_, past,
            {{trained != nullptr ? trained->ensembles[t] : no_members, trained_target.own_scale},
             {shared, scale}},
            trained_target.was_negative);
        const bool still_constant =
            trained_target.status == Status::constant && past.is_constant(series.history);
        if (!forecaster.serves(series.history) && !still_constant && remarks[i].is_known)
          remarks[i].fallback = why_naive(trained_target, forecaster);
        visit({group, trained, trained_target, forecaster,
               std::max(first, forecaster.first_origin())});
      }
    });
    report(remarks);
  }

  void report(std::span<const Remarks> remarks) {
    const std::string& source = input_.data->frame->source;
    Examples none;
    Examples naive;
    Examples other;
    bool any_forecast = false;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::string_view id = id_of(groups_[i]);
      any_forecast |= remarks[i].is_known;
      if (!remarks[i].no_forecast.empty()) {
        none.add(id, remarks[i].no_forecast);
        rows_without_net_ += input_.data->groups.row_count(groups_[i]);
      }
      if (!remarks[i].fallback.empty()) naive.add(fallbacks_.emplace_back(id), remarks[i].fallback);
      if (!remarks[i].other_calendar.empty()) other.add(id, remarks[i].other_calendar);
    }
    const bool ids = !schema_.by.empty();
    if (!none.empty() || !any_forecast) {
      std::string problem = fmt::format("{}: there is no forecast{}", source,
                                        !none.empty()    ? none.text(ids)
                                        : !naive.empty() ? naive.text(ids)
                                                         : ", since no row has a target");
      if (ids && model_.pooling == Pooling::none)
        problem += "; --init adds new ids, and --pooling shared or blend forecasts them untrained";
      if (!any_forecast) throw Error(problem);
      input_.warn_or_fail(problem);
    }
    if (!naive.empty())
      input_.warn_or_fail(fmt::format("{}: a naive forecast stands in{}", source, naive.text(ids)));
    if (!other.empty())
      input_.warnings.push_back(
          fmt::format("{}: the steps are not those of training{}", source, other.text(ids)));
  }

  /// Throws if a known column has no value at one of the first steps ahead. If the series has
  /// stopped and nothing is planned for it, it only returns that column's name.
  [[nodiscard]] std::string check_known(const Series& series, Index group, Index horizon) const {
    const auto lack = first_unknown(schema_, series);
    if (!lack || lack->first > series.ahead[horizon - 1]) return "";
    const bool is_planned = future_ ? future_->groups.find(series.id).has_value()
                                    : series.has_row(series.ahead.front());
    if (series.is_dormant() && !is_planned) return quote(lack->second->name);
    fail("the forecast{} needs the known column {} at {}; give it in {}",
         of_id(schema_, id_of(group)), quote(lack->second->name),
         input_.data->times->text(series.ticks[lack->first]),
         future_ ? future_->frame->source
                 : "--future FILE, or in rows after the history whose target is empty");
  }

  void report_forecasts(std::span<const ForecastRemarks> remarks,
                        std::span<const ForecastRows> rows) {
    const bool ids = !schema_.by.empty();
    const auto examples = [&](std::string ForecastRemarks::*remark) {
      Examples found;
      for (const Index group : groups_) {
        if (!(remarks[group].*remark).empty()) found.add(id_of(group), remarks[group].*remark);
      }
      return found;
    };
    Examples bare;
    for (const Index group : groups_) {
      const auto lacks_quantiles = [](const std::vector<double>& values) {
        return !values.empty() && std::isnan(values.back());
      };
      if (std::ranges::any_of(rows[group].targets, lacks_quantiles))
        bare.add(id_of(group), "one value");
    }
    if (!bare.empty())
      input_.warn_or_fail(fmt::format(
          "the quantiles are empty{}, with no errors to measure them by", bare.text(ids)));
    const std::string& source = input_.data->frame->source;
    if (const Examples found = examples(&ForecastRemarks::unplanned); !found.empty()) {
      input_.warn_or_fail(fmt::format(
          "a known column is not given{}; their rows have stopped, so its last value is used",
          found.text(ids)));
    }
    if (const Examples found = examples(&ForecastRemarks::dormant); !found.empty()) {
      input_.warnings.push_back(fmt::format(
          "{}: the rows end before the file does{}; the forecast is for the same times as the "
          "others, and takes the values since then as missing. If they were 0, use --gaps zero",
          source, found.text(ids)));
    }
    if (const Examples found = examples(&ForecastRemarks::stale); !found.empty()) {
      input_.warnings.push_back(
          fmt::format("{}: the history ends before training's did{}, so the nets have seen steps "
                      "that they forecast; backtest gives a fair trial",
                      source, found.text(ids)));
    }
  }

  /// Those whose rows have no target, or are only in the future. `rows` are by group.
  void add_ids_without_history(Index horizon, std::span<const QuantileLevel> levels,
                               std::vector<ForecastRows>& rows) {
    const Dataset& data = *input_.data;
    std::vector<std::string> ids;
    for (const Index group : groups_) {
      if (rows[group].ticks.empty()) ids.emplace_back(id_of(group));
    }
    for (Index group = 0; future_ && !input_.chosen && group < future_->groups.size(); ++group) {
      if (!data.groups.find(future_->groups.id(group))) ids.emplace_back(future_->groups.id(group));
    }
    if (ids.empty()) return;
    std::ranges::sort(ids);
    const ForecastRows typical = ForecastRows::typical_of(rows, schema_, levels);
    for (const std::string& id : ids) {
      const Dataset& source = future_ && future_->groups.find(id) ? *future_ : data;
      ForecastRows& own = rows.emplace_back(typical);
      own.id = id;
      own.ticks = panel_->times_to_forecast(source, source.groups.rows(*source.groups.find(id)));
      own.ticks.resize(std::min(horizon, std::ssize(own.ticks)));
    }
    append(fallbacks_, ids);
    input_.warn_or_fail(fmt::format(
        "there is no history for {} ({}), so the forecast is the median of the other series'",
        count_of(std::ssize(ids), "id"), quote_some(ids, 5)));
  }

  [[nodiscard]] std::string_view id_of(Index group) const {
    return input_.has_ids() ? input_.data->groups.id(group) : *input_.chosen;
  }

  void open(const Data* future) {
    if (future != nullptr) read_future(*future);
    panel_.emplace(*input_.data, input_.settings.training.gaps, std::nullopt, future_.get());
  }

  void read_future(const Data& future) {
    future_schema_ = schema_;
    future_schema_.clock->weeks = input_.data->times->clock().weeks;
    std::erase_if(future_schema_.features,
                  [](const Feature& feature) { return feature.timing != Timing::known; });
    for (const Feature& feature : future_schema_.features) {
      if (takes_differences(feature.transform))
        fail_usage(
            "the model takes differences of {}, which cannot span two files; in place of --future, "
            "add the rows ahead to the history, with an empty target",
            quote(feature.name));
    }
    CsvRequest request = input_.settings.csv_request();
    future_schema_.request_columns(Use::future, request);
    Meter meter;
    const auto frame = load_rows(future, request, input_.settings, nullptr, input_.engine.pool,
                                 meter, input_.warnings);
    future_ = std::make_unique<Dataset>(future_schema_, frame, input_.settings.reading(),
                                        Use::future, input_.warnings, input_.has_ids());
    if (future_->times->clock().weeks != future_schema_.clock->weeks) {
      fail(
          "{} numbers its weeks otherwise than {} does; add its rows to that file, with an empty "
          "target",
          frame->source, input_.data->frame->source);
    }
  }

  ModelInput& input_;
  const Schema& schema_;
  const TrainedModel& model_;
  std::optional<Panel> panel_;
  std::vector<Index> groups_;  ///< Those to work on, by id.
  Schema future_schema_;
  std::unique_ptr<Dataset> future_;
  std::vector<std::string> fallbacks_;
  Index rows_without_net_ = 0;
};

}  // namespace

std::unique_ptr<Application> make_series_application(ModelInput& input) {
  return std::make_unique<SeriesApplication>(input);
}

}  // namespace shoal
