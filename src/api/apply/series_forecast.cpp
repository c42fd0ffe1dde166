#include "api/apply/series_forecast.h"

#include <algorithm>
#include <cmath>

#include "api/apply/forecast_table.h"
#include "api/apply/reconciled_rows.h"
#include "api/apply/series_visitor.h"
#include "api/events.h"
#include "base/append.h"
#include "base/examples.h"
#include "data/totals/hierarchy.h"
#include "model/forecast/forecast_parts.h"

namespace shoal {
namespace {

class SeriesForecast {
 public:
  SeriesForecast(ModelInput& input, const Data* future, bool explains)
      : input_(input),
        explains_(explains),
        schema_(input.model.schema),
        has_totals_(input.data->has_totals()),
        series_(input, future, has_totals_),
        future_(series_.future()) {}

  Answers run() {
    const Index horizon = input_.horizon();
    const Times& times = *input_.data->times;
    const std::vector<QuantileLevel> wanted =
        explains_ ? std::vector<QuantileLevel>() : levels_of(input_.settings);
    const std::vector<QuantileLevel> levels = has_totals_ ? with_range_levels(wanted) : wanted;
    std::vector<ForecastRows> rows(series_.panel().size());
    std::vector<ForecastRemarks> remarks(series_.panel().size());
    const auto lay_out = [&](const Series& series, Index group) {
      ForecastRows& own = rows[group] = ForecastRows::ahead_of(series, series_.id_of(group));
      own.ticks.resize(horizon);
      own.parts.resize(explains_ ? schema_.targets.size() : 0);
      if (series.is_dormant() && !series.is_total)
        remarks[group].dormant = "at " + times.text(own.cutoff);
    };
    const auto forecast_one = [&](const SeriesVisitor::Visit& one) {
      const Series& series = one.forecaster.past().series();
      rows[one.group].set(one.forecaster.past(), one.forecaster.forecast_ahead(levels));
      if (series.is_total) return;  // All that could be said of it is said of its parts.
      if (one.forecaster.serves(series.history))
        remarks[one.group].unplanned = check_known(series, one.group, horizon);
      if (const Index end = one.forecaster.own_end();
          end < series.history &&
          std::isnan(series.targets[one.forecaster.past().target()][series.history - 1]) &&
          remarks[one.group].dormant.empty()) {
        remarks[one.group].dormant =
            fmt::format("{} at {}", quote(schema_.targets[one.forecaster.past().target()].name),
                        times.text(series.ticks[end - 1]));
      }
      if (explains_ && !series.is_total) {
        rows[one.group].parts[one.forecaster.past().target()] =
            forecast_parts(input_.engine.device, input_.model, one.forecaster.past(), one.members,
                           one.trained_target, input_.settings.forecast);
      }
      if (one.trained != nullptr && rows[one.group].cutoff < one.trained->series->last)
        remarks[one.group].stale = "it ends at " + times.text(rows[one.group].cutoff);
    };
    series_.for_each({}, forecast_one, lay_out);
    report_forecasts(remarks, rows);
    add_ids_without_history(horizon, levels, rows);
    if (has_totals_) reconcile_rows(series_.panel(), std::ssize(levels), rows, input_.engine.pool);
    if (has_totals_ && explains_) add_up_parts(schema_, rows);
    std::erase_if(rows, [&](const ForecastRows& own) {
      return own.ticks.empty() || (input_.chosen && own.id != *input_.chosen);
    });
    std::ranges::sort(rows, {}, &ForecastRows::id);
    warn_of_events(rows);
    Answers answers{forecast_table(schema_, times, rows, wanted, false), series_.rows_without_net,
                    series_.fallbacks};
    if (explains_) {
      answers.first_part = std::ssize(answers.table.columns);
      add_forecast_parts(schema_, rows, answers.table);
    }
    return answers;
  }

 private:
  /// What to tell the user about one series.
  struct ForecastRemarks {
    std::string stale;
    std::string dormant;
    std::string unplanned;
  };

  /// Throws if a known column has no value at one of the first steps ahead. If the series has
  /// stopped and nothing is planned for it, it only returns that column's name.
  [[nodiscard]] std::string check_known(const Series& series, Index group, Index horizon) const {
    const auto lack = first_unknown(schema_, series);
    if (!lack || lack->first > series.ahead[horizon - 1]) return "";
    const bool is_planned = future_ != nullptr
                                ? future_->groups.find(input_.data->groups.id(group)).has_value()
                                : series.has_row(series.ahead.front());
    if (series.is_dormant() && !is_planned) return quote(lack->second->name);
    fail("the forecast{} needs the known column {} at {}; give it in {}",
         of_id(schema_, series_.id_of(group)), quote(lack->second->name),
         input_.data->times->text(series.ticks[lack->first]),
         future_ != nullptr ? future_->frame->source
                            : "--future FILE, or in rows after the history whose target is empty");
  }

  void report_forecasts(std::span<const ForecastRemarks> remarks,
                        std::span<const ForecastRows> rows) {
    const bool ids = !schema_.by.empty();
    const auto examples = [&](std::string ForecastRemarks::*remark) {
      Examples found;
      for (const Index group : series_.groups()) {
        if (!(remarks[group].*remark).empty())
          found.add(series_.id_of(group), remarks[group].*remark);
      }
      return found;
    };
    Examples bare;
    for (const Index group : series_.groups()) {
      const auto lacks_quantiles = [](const std::vector<double>& values) {
        return !values.empty() && std::isnan(values.back());
      };
      if (std::ranges::any_of(rows[group].targets, lacks_quantiles))
        bare.add(series_.id_of(group), "one value");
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

  void warn_of_events(std::span<const ForecastRows> rows) {
    if (rows.empty()) return;
    Tick first = kEndOfTime;
    Tick last = -kEndOfTime;
    for (const ForecastRows& own : rows) {
      first = std::min(first, own.ticks.front());
      last = std::max(last, own.ticks.back());
    }
    for (std::string& doubt : doubts_of_events(schema_, *input_.data->times, first, last))
      input_.warn_or_fail(std::move(doubt));
  }

  /// Those whose rows have no target, or are only in the future. `rows` are by group.
  void add_ids_without_history(Index horizon, std::span<const QuantileLevel> levels,
                               std::vector<ForecastRows>& rows) {
    const Dataset& data = *input_.data;
    std::vector<std::string> ids;
    for (const Index group : series_.groups()) {
      if (rows[group].ticks.empty()) ids.emplace_back(series_.id_of(group));
    }
    for (Index group = 0;
         future_ != nullptr && (has_totals_ || !input_.chosen) && group < future_->groups.size();
         ++group) {
      if (!data.groups.find(future_->groups.id(group))) ids.emplace_back(future_->groups.id(group));
    }
    if (ids.empty()) return;
    std::ranges::sort(ids);
    const ForecastRows typical = ForecastRows::typical_of(
        std::span(rows).first(rows.size() - data.total_groups), schema_, levels);
    const auto is_total = [&](const std::string& id) {
      return has_totals_ && summed_columns(id, schema_.by.size()) > 0;
    };
    for (const std::string& id : ids) {
      const Dataset& source = future_ != nullptr && future_->groups.find(id) ? *future_ : data;
      ForecastRows& own = rows.emplace_back(typical);
      own.id = id;
      // Its parts will give it a forecast.
      if (is_total(id)) own.targets.assign(own.targets.size(), {});
      own.ticks =
          series_.panel().times_to_forecast(source, source.groups.rows(*source.groups.find(id)));
      own.ticks.resize(std::min<Index>(horizon, std::ssize(own.ticks)));
    }
    std::erase_if(ids, is_total);
    if (ids.empty()) return;
    append(series_.fallbacks, ids);
    input_.warn_or_fail(fmt::format(
        "there is no history for {} ({}), so the forecast is the median of the other series'",
        count_of(std::ssize(ids), "id"), quote_some(ids, 5)));
  }

  ModelInput& input_;
  bool explains_;
  const Schema& schema_;
  bool has_totals_;
  SeriesVisitor series_;
  const Dataset* future_;
};

}  // namespace

Answers forecast_series(ModelInput& input, const Data* future, bool explains) {
  return SeriesForecast(input, future, explains).run();
}

}  // namespace shoal
