// A backtest's forecasts of numbers.

#include <algorithm>

#include "api/apply/reconciled_rows.h"
#include "api/apply/series_visitor.h"
#include "api/backtest/trials.h"
#include "base/append.h"
#include "data/totals/hierarchy.h"
#include "data/totals/total_rows.h"

namespace shoal {
namespace {

/// Adds a later fold's line. One that overlaps the last is left out, and one that follows it at
/// once continues it for a while, so that a forecast from every step stays readable.
void add_fold_line(PlotData::Line line, std::vector<PlotData::Line>& lines) {
  constexpr Index kLongestLine = 60;
  if (lines.empty()) return lines.push_back(std::move(line));
  PlotData::Line& last = lines.back();
  const Index length = std::ssize(last.values);
  if (line.from < last.from + length) return;
  if (line.from > last.from + length || length >= kLongestLine)
    return lines.push_back(std::move(line));
  const auto highs = line.band.begin() + std::ssize(line.values);
  append(last.values, line.values);
  last.band.insert(last.band.begin() + length, line.band.begin(), highs);
  last.band.insert(last.band.end(), highs, line.band.end());
}

class ForecastTrials final : public Trials {
 public:
  explicit ForecastTrials(const TrialSetup& setup)
      : setup_(setup),
        whole_(setup.whole.data()),
        targets_(std::ssize(whole_.schema().targets)),
        horizon_(whole_.schema().horizon),
        order_(whole_.groups.sorted()),
        wanted_(levels_of(setup.settings)),
        models_(setup.folds.trainings()) {
    append(levels_, setup.record.evaluation.band = band_of(setup.settings));
    append(levels_, wanted_);
    if (whole_.has_totals()) levels_ = with_range_levels(levels_);
  }

  void try_model(Index training, const TrainedModel& model, const Dataset& data) override {
    ModelTrial& own = models_[training];
    for (const Target& target : model.schema.targets) own.seasons.push_back(target.season);
    own.rows.resize(order_.size());
    own.results.resize(order_.size() * targets_);
    ThreadPool& pool = setup_.engine.pool;
    const Index end = setup_.folds.first_of(training + 1);
    // Folds run side by side, which few series need, and are added up in their order.
    for (Index first = setup_.folds.first_of(training); first < end && !setup_.meter.stop;
         first += pool.size()) {
      std::vector<FoldTrial> trials(std::min<Index>(pool.size(), end - first));
      pool.for_each(std::ssize(trials),
                    [&](Index i) { trials[i] = try_fold(first + i, model, data); });
      for (Index i = 0; i < std::ssize(trials); ++i) add_fold(training, first + i, trials[i]);
    }
    for (const Index group : order_) {
      for (Index t = 0; t < targets_; ++t) {
        TargetResult& result = own.results[group * targets_ + t];
        if (const GroupModel* trained = model.find(result.id);
            trained != nullptr && setup_.with_plots)
          result.curves = result_of(*trained, t, true).curves;
      }
      add_scores(group, own.results, setup_.record.trainings[training]);
    }
  }

  Frame gather(std::vector<std::string>& warnings) override {
    BacktestRecord& record = setup_.record;
    for (Index t = 0; t < targets_; ++t)
      record.schema.targets[t].season = models_.back().seasons[t];
    std::vector<ForecastRows> rows;
    std::vector<std::string> untried;
    for (const Index group : order_) {
      for (ModelTrial& model : models_)
        std::ranges::move(std::exchange(model.rows[group], {}), std::back_inserter(rows));
      const std::size_t before = record.evaluation.targets.size();
      for (Index t = 0; t < targets_; ++t) {
        if (TargetResult sum = sum_of_models(group, t); sum.score.points > 0)
          record.evaluation.targets.push_back(std::move(sum));
      }
      if (record.evaluation.targets.size() == before && !whole_.is_total(group))
        untried.emplace_back(whole_.groups.id(group));
    }
    if (record.evaluation.targets.empty())
      fail("{}: no series has values before a cutoff and values that count after it",
           whole_.frame->source);
    if (!untried.empty())
      warnings.push_back(
          fmt::format("no fold could try {}, with no values on one side of each cutoff",
                      quote_some(untried, 5)));
    if (const FoldRecord& last = record.folds.back(); record.pooling != Pooling::none &&
                                                      !setup_.folds.common_cutoff(0) &&
                                                      last.ticks[0] < last.ticks[1]) {
      warnings.emplace_back(
          "each series seems to count its own steps, so each was cut back from its own end. If a "
          "time means the same in all, shared nets saw later times of longer series; --start cuts "
          "all together");
    }
    return forecast_table(record.schema, *whole_.times, rows, wanted_, true);
  }

 private:
  struct FoldTrial {
    std::vector<ForecastRows> rows;     ///< By group; with no ticks where it has no history.
    std::vector<TargetResult> results;  ///< By group, then by target.
  };
  /// What the folds of one training found.
  struct ModelTrial {
    std::vector<std::vector<ForecastRows>> rows;  ///< By group, then by fold.
    std::vector<TargetResult> results;            ///< By group, then by target.
    std::vector<Index> seasons;
  };

  /// Calls visit(group, forecaster) for each target of each series that has a history in the fold.
  template <class Visit>
  void for_each_forecaster(Index fold, const TrainedModel& model, const Panel& panel,
                           const Visit& visit) const {
    const Ensemble no_members;
    setup_.engine.pool.for_each(panel.size(), [&](Index group) {
      const Series series = panel.series_to_forecast(group, setup_.folds.cutoff(fold, group));
      const GroupModel* trained = model.find(series.id);
      for (Index t = 0; t < targets_ && series.history > 0; ++t) {
        const TargetHistory past = model.history(series, t);
        if (past.start() == series.history) continue;
        Index first = series.history;
        const SeriesTarget target = target_for(model, trained, past, first);
        visit(group, model.forecaster(setup_.engine.device, past,
                                      trained != nullptr ? trained->ensembles[t] : no_members,
                                      target, setup_.settings.forecast));
      }
    });
  }

  [[nodiscard]] FoldTrial try_fold(Index fold, const TrainedModel& model,
                                   const Dataset& given) const {
    const Settings& settings = setup_.settings;
    const std::optional<Tick> cutoff = setup_.folds.common_cutoff(fold);
    // What a total makes of a hole depends on the rows after it, so each fold sums its own.
    const auto summed = whole_.has_totals()
                            ? with_totals(given, settings.reading(), Use::score,
                                          settings.training.gaps, setup_.engine.pool, cutoff)
                            : nullptr;
    const Panel panel(summed ? *summed : given, settings.training.gaps, cutoff);
    FoldTrial trial{std::vector<ForecastRows>(panel.size()),
                    std::vector<TargetResult>(panel.size() * targets_)};
    const auto score = [&](Index group, const Forecaster& forecaster) {
      const Index t = forecaster.past().target();
      trial.results[group * targets_ + t] =
          score_fold(fold, model, forecaster, trial.rows[group].targets[t]);
    };
    for_each_forecaster(fold, model, panel, [&](Index group, const Forecaster& forecaster) {
      const Series& series = forecaster.past().series();
      ForecastRows& own = trial.rows[group];
      if (own.ticks.empty()) own = ForecastRows::ahead_of(series, series.id);
      if (panel.timeline().has_one_origin()) own.cutoff = panel.timeline().origin();
      own.set(forecaster.past(), forecaster.forecast_ahead(levels_));
      if (!summed) score(group, forecaster);
    });
    if (summed) {
      reconcile_rows(panel, std::ssize(levels_), trial.rows, setup_.engine.pool);
      for_each_forecaster(fold, model, panel, score);
    }
    return trial;
  }

  /// `values` are one target's of ForecastRows.
  [[nodiscard]] TargetResult score_fold(Index fold, const TrainedModel& model,
                                        const Forecaster& forecaster,
                                        std::span<const double> values) const {
    const Series& series = forecaster.past().series();
    const Index t = forecaster.past().target();
    const auto score_of = [&](std::span<const double> forecast) {
      Scorer scorer(forecaster, series.history);
      scorer.add(series.history, series.ahead, forecast);
      return scorer.total();
    };
    const GroupModel* trained = model.find(series.id);
    TargetResult result = trained != nullptr
                              ? result_of(*trained, t, false)
                              : TargetResult{.id = std::string(series.id),
                                             .target = t,
                                             .falls_back = !forecaster.serves(series.history)};
    const auto forecast = values.subspan(horizon_, 3 * horizon_);
    result.score = score_of(forecast);
    if (whole_.has_totals()) {
      result.summed_columns = summed_columns(result.id, model.schema.by.size());
      result.bottom_up = score_of(values.last(horizon_));
    }
    if (const auto band = forecast.begin() + horizon_; setup_.with_plots) {
      result.plot.lines.push_back({fmt::format("fold {}", fold + 1),
                                   series.ahead.front(),
                                   {forecast.begin(), band},
                                   {band, forecast.end()}});
    }
    return result;
  }

  /// Each fold was scored as a trial of its own, but those that overlap share their surprises.
  [[nodiscard]] SeriesScore with_overlap(SeriesScore score) const {
    const double overlap = static_cast<double>(horizon_) / static_cast<double>(setup_.folds.step());
    const double shared = std::max(1.0, std::min(overlap, score.horizons));
    score.horizons /= shared;
    for (SeriesScore::Errors& errors : score.errors) errors.lead_squared *= shared;
    return score;
  }

  /// Those of the lowest level alone.
  void add_scores(Index group, std::span<const TargetResult> results, FoldRecord& record) const {
    for (Index t = 0; t < targets_ && !whole_.is_total(group); ++t)
      record.totals[t].add(with_overlap(results[group * targets_ + t].score));
  }

  void add_fold(Index training, Index fold, FoldTrial& trial) {
    ModelTrial& own = models_[training];
    BacktestRecord& record = setup_.record;
    for (const Index group : order_) {
      add_scores(group, trial.results, record.folds[fold]);
      bool is_scored = false;
      for (Index i = group * targets_; i < (group + 1) * targets_; ++i) {
        if (trial.results[i].score.points == 0) continue;
        is_scored = true;
        std::vector<PlotData::Line> lines = std::exchange(own.results[i].plot.lines, {});
        for (PlotData::Line& line : std::exchange(trial.results[i].plot.lines, {}))
          add_fold_line(std::move(line), lines);
        own.results[i].add_later(std::move(trial.results[i]));
        own.results[i].plot.lines = std::move(lines);
      }
      // Without a series that has no true values, the table's totals would not add up.
      ForecastRows& rows = trial.rows[group];
      if (rows.ticks.empty() || (!is_scored && !whole_.has_totals())) continue;
      record.add_cutoff(training, fold, rows.cutoff, *whole_.times);
      rows.trained_until = setup_.folds.trained_until(training, group);
      for (std::vector<double>& values : rows.targets) {
        // The band was only for the scores.
        if (!values.empty())
          values.erase(values.begin() + 2 * horizon_, values.begin() + 4 * horizon_);
      }
      own.rows[group].push_back(std::move(rows));
    }
  }

  TargetResult sum_of_models(Index group, Index t) {
    TargetResult sum;
    for (ModelTrial& model : models_) {
      TargetResult& result = model.results[group * targets_ + t];
      if (result.score.points > 0) sum.add_later(std::move(result));
    }
    sum.score = with_overlap(sum.score);
    if (setup_.with_plots && sum.score.points > 0) {
      const Series series = setup_.whole.series(group, t);
      sum.plot = PlotData::of(TargetHistory(series, t, setup_.record.schema.targets[t].season),
                              *whole_.times, std::move(sum.plot.lines));
    }
    return sum;
  }

  TrialSetup setup_;
  const Dataset& whole_;
  Index targets_;
  Index horizon_;
  std::vector<Index> order_;  ///< The groups by id.
  std::vector<QuantileLevel> wanted_;
  std::vector<QuantileLevel> levels_;  ///< The scores' band, those, and any that totals need.
  std::vector<ModelTrial> models_;
};

}  // namespace

std::unique_ptr<Trials> make_forecast_trials(const TrialSetup& setup) {
  return std::make_unique<ForecastTrials>(setup);
}

}  // namespace shoal
