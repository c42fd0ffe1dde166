#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/forecast_table.h"
#include "api/folds.h"
#include "api/input.h"
#include "api/internals.h"
#include "api/job_checkpoint.h"
#include "api/output.h"
#include "api/report/backtest_report.h"
#include "api/report/series_report.h"
#include "api/train_job.h"
#include "api/training_data.h"
#include "base/append.h"

namespace shoal {
namespace {

/// What one fold found.
struct Trial {
  std::vector<ForecastRows> rows;  ///< By group; with no ticks where it was not tried.
  std::vector<TargetResult>
      results;  ///< By group, then by target. Each sketch has the fold's line.
  std::vector<std::string> remarks;
  std::vector<Index> seasons;
};

class BacktestJob {
 public:
  BacktestJob(const Options& options, JobMeters& meters)
      : settings_(options.values()),
        meters_(meters),
        engine_(settings_.devices, Engine::Purpose::training),
        levels_(levels_of(settings_)) {}

  Backtest run(const Data& data) {
    if (settings_.horizon() == 0)
      fail_usage(
          "backtest tries forecasts, so it needs --time and a --horizon of at least 1; train "
          "scores labels on the latest rows");
    const auto output = checked_table(settings_, {paths_of(data)});
    const auto page = checked_page(settings_, {paths_of(data), output.value_or("")});
    check_training_options(settings_, settings_);
    JobCheckpoint checkpoint(settings_, output, engine_);
    settings_.has_first_defaults = checkpoint.has_first_defaults();
    read(data);
    checkpoint.open(*whole_, nullptr, meters_.training);

    JobControl control{meters_.training, settings_.max_seconds};
    const Panel panel(*whole_, settings_.training.gaps);
    const Folds folds(panel, settings_, engine_.pool);
    meters_.nets = folds.size() * panel.size() * std::ssize(record_->schema.targets);
    control.meter.total = folds.size() * Trainer::kMeterShare;
    std::vector<Trial> trials(folds.size());
    try_folds(panel, folds, control, page.has_value(), trials);
    checkpoint.close(control, record_->job);
    append(warnings_, control.meter.notices.all());
    const auto is_untried = [](const Trial& trial) { return trial.rows.empty(); };
    if (control.meter.stop || std::ranges::any_of(trials, is_untried)) {
      fail("the backtest {}, and {}",
           control.meter.stop ? "was interrupted" : "ran out of time before some folds began",
           record_->job.checkpoint.empty() ? "nothing was written"
                                           : "the same command with --resume goes on with it");
    }

    record_->job.add_training(control, engine_.device, engine_.pool.size(), engine_.accounts);
    record_->pooling = settings_.pooling();
    record_->evaluation.band = band_of(settings_);
    gather_warnings(trials);
    const auto table = std::make_shared<Frame>(gather(panel, trials, page.has_value()));
    if (const FoldRecord& last = record_->folds.back(); settings_.pooling() != Pooling::none &&
                                                        !folds.common_cutoff(0) &&
                                                        last.ticks[0] < last.ticks[1]) {
      warnings_.emplace_back(
          "each series seems to count its own steps, so each was cut back from its own end. If a "
          "time means the same in all, shared nets saw later times of longer series; --start cuts "
          "all together");
    }
    set_names_apart(*table);
    record_->job.file = output.value_or("");
    std::vector<std::string> times = record_->schema.clock->columns;
    times.emplace_back("cutoff");
    if (output) checkpoint.save_result(record_->job, [&] { write_table(*table, *output, times); });
    if (page) save_page(backtest_page(*record_, warnings_), *page, record_->job);
    const std::shared_ptr<const BacktestRecord> record = record_;
    return {Internals::table(table),
            Internals::report({[record] { return backtest_text(*record); },
                               [record] { return backtest_json(*record); }, warnings_})};
  }

 private:
  /// A model of --init would have seen the steps that the folds forecast.
  void read(const Data& data) {
    const Stopwatch reading;
    CsvRequest request = settings_.csv_request();
    request_roles(settings_, data, request);
    const auto frame =
        load_rows(data, request, settings_, nullptr, engine_.pool, meters_.reading, warnings_);
    record_->job = {.source = frame->source,
                    .rows = frame->rows,
                    .notes = frame->notes,
                    .read_seconds = reading.seconds()};
    Columns columns(*frame, settings_.missing());
    begin_model(settings_, columns, std::nullopt, warnings_, untrained_);
    record_->schema = untrained_.schema;
    if (record_->schema.task != Task::regression)
      fail(
          "backtest is for forecasts of numbers, and the target holds classes; train scores those "
          "on the latest rows");
    whole_ = std::make_unique<Dataset>(record_->schema, frame, settings_.reading(), Use::train,
                                       warnings_);
    check_gaps(settings_, *whole_, Timeline(*whole_, settings_.training.gaps), engine_.pool,
               warnings_);
  }

  void try_folds(const Panel& panel, const Folds& folds, JobControl& control, bool with_plots,
                 std::span<Trial> trials) {
    // No fold needs more than training on the whole table would.
    TrainedModel model = untrained_;
    const TrainOptions options = for_trainer(settings_.values(), settings_.values(), model);
    std::optional<Trainer> trainer;
    const auto whole = [&] {
      return (trainer ? *trainer : trainer.emplace(model, *whole_, options, engine_)).demand();
    };
    const auto at_once = static_cast<double>(std::min<Index>(folds.size(), engine_.pool.size()));
    const auto load = [&] {
      const Load one = whole().load();
      const auto count = static_cast<double>(folds.size());
      return Load{count * one.work, count * one.row_steps, at_once * one.step_work};
    };
    const auto train = [&] {
      // Each fold in flight has a copy of the table, so there are only as many as fill all cores.
      Index most = ceil_div(4 * engine_.other_cores(), panel.size()) + engine_.pool.size();
      while (most > engine_.pool.size() &&
             static_cast<double>(most) * whole().bytes() > usable_memory() / 2)
        most /= 2;
      engine_.pool.for_each(folds.size(), most, [&](Index i) {
        const Index fold = folds.size() - 1 - i;
        try {
          if (!control.meter.stop) trials[fold] = try_fold(folds, fold, control, with_plots);
        } catch (const Error&) {
          // A fold that was stopped before its first net fails for that reason alone.
          if (!control.halt()) throw;
        }
      });
    };
    engine_.train({load, [&] { return at_once * whole().bytes(); }}, control, train);
  }

  /// Trains on a table of the fold's own rows, so that no later row can reach a column's encoding,
  /// a season, a scale or a weight.
  Trial try_fold(const Folds& folds, Index fold, JobControl& control, bool with_plots) {
    std::vector<Index> rows;
    for (Index group = 0; group < whole_->groups.size(); ++group) {
      std::ranges::copy_if(whole_->groups.rows(group), std::back_inserter(rows), [&](Index row) {
        return whole_->times->ticks()[row] <= folds.cutoff(fold, group);
      });
    }
    std::ranges::sort(rows);
    TrainedModel model;
    Trial trial;
    std::vector<std::string> said_of_whole;
    const TrainingData own(settings_, settings_,
                           std::make_shared<const Frame>(whole_->frame->select(rows)), model,
                           engine_.pool, control.meter, said_of_whole, record_->schema.clock);
    Findings found =
        Trainer(model, *own.rows, own.options, engine_, {true, fold, folds.common_cutoff(fold)})
            .run(control);
    // The shipped net alone is not what the fold was to try.
    const auto has_begun = [](const GroupModel& group) {
      return group.series->targets.front().status != Status::not_started;
    };
    if (control.halt() && std::ranges::none_of(model.groups, has_begun)) return {};
    if (!found.failures.empty() && settings_.strict && !control.meter.stop)
      fail("in fold {}, {}", fold + 1, found.failures.front());
    trial.remarks = std::move(found.failures);
    append(trial.remarks, found.doubts);
    for (const Target& target : model.schema.targets) trial.seasons.push_back(target.season);

    const Dataset data(model.schema, whole_->frame, settings_.reading(), Use::score, said_of_whole);
    const Panel panel(data, settings_.training.gaps, folds.common_cutoff(fold));
    const Index targets = std::ssize(model.schema.targets);
    const std::array band = band_of(settings_);
    std::vector<QuantileLevel> levels(band.begin(), band.end());
    append(levels, levels_);
    trial.rows.resize(panel.size());
    trial.results.resize(panel.size() * targets);
    engine_.pool.for_each(panel.size(), [&](Index group) {
      const Series series = panel.series_to_forecast(group, folds.cutoff(fold, group));
      if (series.history == 0) return;
      ForecastRows ahead = ForecastRows::ahead_of(series, series.id);
      if (panel.timeline().has_one_origin()) ahead.cutoff = panel.timeline().origin();
      for (Index t = 0; t < targets; ++t) {
        const TargetHistory past = model.history(series, t);
        if (past.start() == series.history) continue;
        const GroupModel& trained = *model.find(series.id);
        const Forecaster forecaster =
            model.forecaster(engine_.device, past, trained, settings_.forecast);
        TargetResult& result = trial.results[group * targets + t] =
            result_of(trained, t, with_plots);
        std::vector<double> values = forecaster.forecast_ahead(levels);
        Scorer scorer(forecaster, series.history);
        scorer.add(series.history, series.ahead, std::span(values).first(3 * forecaster.horizon()));
        result.score = scorer.total();
        if (with_plots)
          result.plot.add_forecast(fmt::format("fold {}", fold + 1), forecaster, band);
        values.erase(values.begin() + forecaster.horizon(),
                     values.begin() + 3 * forecaster.horizon());
        ahead.set(past, values);
      }
      const auto own = std::span(trial.results).subspan(group * targets, targets);
      if (std::ranges::any_of(own,
                              [](const TargetResult& result) { return result.score.points > 0; }))
        trial.rows[group] = std::move(ahead);
    });
    return trial;
  }

  /// Of each kind of remark, the latest fold's that had it.
  void gather_warnings(std::span<const Trial> trials) {
    std::set<std::string> kinds;
    for (Index fold = std::ssize(trials) - 1; fold >= 0; --fold) {
      for (const std::string& remark : trials[fold].remarks) {
        if (kinds.insert(remark.substr(0, remark.find_first_of("(0123456789"))).second)
          warnings_.push_back(fmt::format("in fold {}, {}", fold + 1, remark));
      }
    }
  }

  /// Adds the folds up, series by series, and returns their forecasts.
  Frame gather(const Panel& panel, std::span<Trial> trials, bool with_plots) {
    Schema& schema = record_->schema;
    const Index targets = std::ssize(schema.targets);
    for (Index t = 0; t < targets; ++t) schema.targets[t].season = trials.back().seasons[t];
    record_->folds.resize(trials.size(), {.totals = std::vector<Metrics>(targets)});
    std::vector<ForecastRows> rows;
    std::vector<std::string> untried;
    for (const Index group : whole_->groups.sorted()) {
      std::vector<TargetResult> sums(targets);
      const std::size_t rows_before = rows.size();
      for (std::size_t fold = 0; fold < trials.size(); ++fold) {
        if (trials[fold].rows[group].ticks.empty()) continue;
        rows.push_back(std::move(trials[fold].rows[group]));
        record_->folds[fold].add_cutoff(rows.back().cutoff, *whole_->times);
        for (Index t = 0; t < targets; ++t) {
          TargetResult& result = trials[fold].results[group * targets + t];
          if (result.score.points == 0) continue;
          record_->folds[fold].totals[t].add(result.score);
          sums[t].add_later(std::move(result));
        }
      }
      if (rows.size() == rows_before) untried.emplace_back(whole_->groups.id(group));
      for (TargetResult& sum : sums) {
        if (sum.score.points == 0) continue;
        if (with_plots) {
          const Series series = panel.series(group, sum.target);
          sum.plot =
              PlotData::of(TargetHistory(series, sum.target, schema.targets[sum.target].season),
                           *whole_->times, std::move(sum.plot.lines));
        }
        record_->evaluation.targets.push_back(std::move(sum));
      }
    }
    if (rows.empty())
      fail("{}: no series has values before a cutoff and values that count after it",
           whole_->frame->source);
    if (!untried.empty())
      warnings_.push_back(
          fmt::format("no fold could try {}, with no values on one side of each cutoff",
                      quote_some(untried, 5)));
    return forecast_table(schema, *whole_->times, rows, levels_, true);
  }

  Settings settings_;
  JobMeters& meters_;
  Engine engine_;
  std::vector<QuantileLevel> levels_;
  std::shared_ptr<BacktestRecord> record_ = std::make_shared<BacktestRecord>();
  TrainedModel untrained_;  ///< For the whole table.
  std::unique_ptr<const Dataset> whole_;
  std::vector<std::string> warnings_;
};

}  // namespace

Backtest run_backtest(const Data& data, const Options& options, JobMeters& meters) {
  return BacktestJob(options, meters).run(data);
}

}  // namespace shoal
