#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/backtest/trials.h"
#include "api/input.h"
#include "api/internals.h"
#include "api/job_checkpoint.h"
#include "api/output.h"
#include "api/report/series_report.h"
#include "api/train_job.h"
#include "api/training_data.h"
#include "base/append.h"

namespace shoal {
namespace {

class BacktestJob {
 public:
  BacktestJob(const Options& options, JobMeters& meters)
      : settings_(options.values()),
        meters_(meters),
        engine_(settings_.devices, Engine::Purpose::training) {}

  Backtest run(const Data& data) {
    if (settings_.columns.time.empty())
      fail_usage("backtest goes back to earlier times, so it needs --time");
    const auto output = checked_table(settings_, {paths_of(data)});
    const auto page = checked_page(settings_, {paths_of(data), output.value_or("")});
    check_training_options(settings_, settings_);
    JobCheckpoint checkpoint(settings_, output, engine_);
    settings_.has_first_defaults = checkpoint.has_first_defaults();
    read(data);
    checkpoint.open(*whole_->rows, nullptr, meters_.training);

    JobControl control{meters_.training, settings_.max_seconds};
    const bool forecasts = untrained_.schema.forecasts();
    const Panel panel(*whole_->rows, forecasts ? settings_.training.gaps : Gaps::skip);
    const Folds folds(panel, settings_, engine_.pool);
    begin_record(folds);
    const TrialSetup setup{settings_,        panel,   folds, engine_, control.meter,
                           page.has_value(), *record_};
    const auto trials = forecasts ? make_forecast_trials(setup) : make_label_trials(setup);
    train_all(folds, control, *trials);
    checkpoint.close(control, record_->job);
    append(warnings_, control.meter.notices.all());
    const auto is_untried = [](const auto& remarks) { return !remarks; };
    if (control.meter.stop || std::ranges::any_of(remarks_, is_untried)) {
      fail("the backtest {}, and {}",
           control.meter.stop ? "was interrupted" : "ran out of time before some folds began",
           record_->job.checkpoint.empty() ? "nothing was written"
                                           : "the same command with --resume goes on with it");
    }

    record_->job.add_training(control, engine_.device, engine_.pool.size(), engine_.accounts);
    gather_warnings(folds);
    const auto table = std::make_shared<Frame>(trials->gather(warnings_));
    set_names_apart(*table);
    record_->job.file = output.value_or("");
    std::vector<std::string> times = record_->schema.clock->columns;
    times.emplace_back("cutoff");
    if (folds.refits()) times.emplace_back("trained_until");
    if (output) checkpoint.save_result(record_->job, [&] { write_table(*table, *output, times); });
    if (page)
      save_page((forecasts ? backtest_page : label_backtest_page)(*record_, warnings_), *page,
                record_->job);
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
    given_ = load_rows(data, request, settings_, nullptr, engine_.pool, meters_.reading, warnings_);
    record_->job = {.source = given_->source,
                    .rows = given_->rows,
                    .notes = given_->notes,
                    .read_seconds = reading.seconds()};
    whole_.emplace(settings_, settings_, given_, untrained_, engine_.pool, meters_.reading,
                   warnings_);
  }

  void begin_record(const Folds& folds) {
    record_->schema = untrained_.schema;
    record_->pooling = untrained_.pooling;
    record_->refits = folds.refits();
    const FoldRecord empty{.totals = std::vector<Metrics>(untrained_.schema.targets.size())};
    record_->folds.assign(folds.size(), empty);
    record_->trainings.assign(folds.trainings(), empty);
    for (Index training = 0; training < folds.trainings(); ++training) {
      for (Index fold = folds.first_of(training); fold < folds.first_of(training + 1); ++fold)
        record_->folds[fold].training = training;
    }
  }

  void train_all(const Folds& folds, JobControl& control, Trials& trials) {
    // No training needs more than one on the whole table would.
    TrainedModel model = untrained_;
    const TrainOptions options = for_trainer(settings_.values(), settings_.values(), model);
    std::optional<Trainer> trainer;
    const auto whole = [&]() -> Trainer& {
      return trainer ? *trainer : trainer.emplace(model, *whole_->rows, options, engine_);
    };
    const Index count = folds.trainings();
    const Index groups = whole_->rows->groups.size();
    meters_.nets = count * (model.schema.forecasts() ? groups * std::ssize(model.schema.targets)
                                                     : whole().meter_nets());
    control.meter.total = count * Trainer::kMeterShare;
    remarks_.resize(count);
    const auto at_once = static_cast<double>(std::min<Index>(count, engine_.pool.size()));
    const auto bytes = [&] { return whole().demand().bytes(); };
    const auto load = [&] {
      const Load one = whole().demand().load();
      const auto all = static_cast<double>(count);
      return Load{all * one.work, all * one.row_steps, at_once * one.step_work};
    };
    const auto train = [&] {
      // Each one in flight has a copy of the table, so there are only as many as fill all cores.
      Index most = ceil_div(4 * engine_.other_cores(), groups) + engine_.pool.size();
      while (most > engine_.pool.size() &&
             static_cast<double>(most) * bytes() > usable_memory() / 2)
        most /= 2;
      engine_.pool.for_each(count, most, [&](Index i) {
        try {
          if (!control.meter.stop) train_and_try(folds, count - 1 - i, control, trials);
        } catch (const Error&) {
          // One that was stopped before its first net fails for that reason alone.
          if (!control.halt()) throw;
        }
      });
    };
    engine_.train({load, [&] { return at_once * bytes(); }}, control, train);
  }

  /// A table of the fold's own rows, so that no later row can reach a column's encoding, a season,
  /// a scale, a total or a weight.
  TrainingData rows_of(const Folds& folds, Index fold, TrainedModel& model, Meter& meter) {
    const Dataset& whole = *whole_->rows;
    std::vector<Index> rows;
    for (Index group = 0; group < whole.groups.size() - whole.total_groups; ++group) {
      std::ranges::copy_if(whole.groups.rows(group), std::back_inserter(rows), [&](Index row) {
        return whole.times->ticks()[row] <= folds.cutoff(fold, group);
      });
    }
    std::ranges::sort(rows);
    // Early rows of 0 and 1 must not make classes of what the others score as numbers.
    Settings settings = settings_;
    if (!whole.schema().forecasts()) settings.columns.task = whole.schema().task;
    std::vector<std::string> said_of_whole;
    try {
      return {settings,
              settings,
              std::make_shared<const Frame>(given_->select(rows)),
              model,
              engine_.pool,
              meter,
              said_of_whole,
              whole.schema().clock};
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      fail("in fold {}, which has {}, {}. A later --start or fewer --folds would give it more",
           fold + 1, count_of(std::ssize(rows), "row"), error.what());
    }
  }

  void train_and_try(const Folds& folds, Index training, JobControl& control, Trials& trials) {
    const Index fold = folds.first_of(training);
    TrainedModel model;
    const TrainingData own = rows_of(folds, fold, model, control.meter);
    Findings found =
        Trainer(model, *own.rows, own.options, engine_, {true, training, folds.common_cutoff(fold)})
            .run(control);
    // The shipped net alone is not what the fold was to try.
    const auto has_begun = [](const GroupModel& group) {
      return (group.series ? group.series->targets.front().status : group.status()) !=
             Status::not_started;
    };
    if (control.halt() && std::ranges::none_of(model.groups, has_begun)) return;
    if (!found.failures.empty() && settings_.strict && !control.meter.stop)
      fail("in fold {}, {}", fold + 1, found.failures.front());
    std::vector<std::string> said_of_whole;
    trials.try_model(training, model,
                     Dataset(model.schema, given_, settings_.reading(), Use::score, said_of_whole));
    append(found.failures, found.doubts);
    remarks_[training] = std::move(found.failures);
  }

  /// Of each kind of remark, that of the latest training which had it.
  void gather_warnings(const Folds& folds) {
    std::set<std::string> kinds;
    for (Index training = folds.trainings() - 1; training >= 0; --training) {
      for (const std::string& remark : *remarks_[training]) {
        if (kinds.insert(remark.substr(0, remark.find_first_of("(0123456789"))).second)
          warnings_.push_back(fmt::format("in fold {}, {}", folds.first_of(training) + 1, remark));
      }
    }
  }

  Settings settings_;
  JobMeters& meters_;
  Engine engine_;
  std::shared_ptr<BacktestRecord> record_ = std::make_shared<BacktestRecord>();
  std::shared_ptr<const Frame> given_;
  TrainedModel untrained_;  ///< These two are for the whole table.
  std::optional<TrainingData> whole_;
  /// Of each training that was tried.
  std::vector<std::optional<std::vector<std::string>>> remarks_;
  std::vector<std::string> warnings_;
};

}  // namespace

Backtest run_backtest(const Data& data, const Options& options, JobMeters& meters) {
  return BacktestJob(options, meters).run(data);
}

}  // namespace shoal
