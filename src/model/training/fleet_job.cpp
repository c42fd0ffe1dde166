#include "model/training/fleet_job.h"

#include <algorithm>
#include <set>

#include "base/append.h"
#include "data/audio/recording_files.h"
#include "data/table/by_position.h"
#include "model/members/encog/encog_export.h"
#include "model/members/encog/encog_model.h"
#include "model/training/failures.h"
#include "model/training/fleet_trainer.h"
#include "model/training/series_trainer.h"

namespace shoal {
namespace {

void check_memory(double needed) {
  if (const double usable = usable_memory(); needed > usable) {
    fail(
        "this job needs about {:.3g} GB of memory and {:.3g} GB can be had; use a smaller --net, "
        "--population or --ensemble, an --optimizer other than lm or nelder-mead, or fewer ids at "
        "a time",
        needed / 1e9, usable / 1e9);
  }
}

/// Puts new entries in place of the fleet's own, but never one with no net in place of one with a
/// net. Returns the ids for which it did not.
std::vector<std::string> merge_entries(std::vector<Entry> fresh, TrainedModel& model) {
  std::ranges::sort(fresh, {}, &Entry::id);
  std::vector<std::string> kept;
  const Index count = std::ssize(fresh);
  for (Entry& old : model.entries) {
    const auto same =
        std::ranges::lower_bound(fresh.begin(), fresh.begin() + count, old.id, {}, &Entry::id);
    if (same == fresh.begin() + count || same->id != old.id) {
      fresh.push_back(std::move(old));
    } else if (!same->can_predict() && old.can_predict()) {
      kept.push_back(old.id);
      *same = std::move(old);
    }
  }
  std::ranges::inplace_merge(fresh, fresh.begin() + count, {}, &Entry::id);
  model.entries = std::move(fresh);
  return kept;
}

/// For labels: a row's window grows with the rows that there are to learn it from.
Index usual_label_lags(Columns& columns, const Schema& schema) {
  return std::clamp<Index>(columns.frame().rows / Groups(columns, schema.by).size() / 50, 2, 24);
}

}  // namespace

void FleetJob::check_options(const Settings& given, const Settings& settings) {
  // The share may be inherited.
  if (given.has("sweep") && settings.real("validate") == 0.0)
    fail_usage(
        "--sweep chooses on validation rows, and with --validate 0 there are none; give --validate "
        "0.15");
  given.check_sweep();
  settings.check_series();
  static_cast<void>(settings.goal());
  for (const OptionValues& point : settings.sweep_points()) {
    const Settings own = settings.at(point);
    static_cast<void>(own.method(own.task().value_or(Task::regression)));
  }
}

void FleetJob::begin(const Frame& frame, TrainedModel& model) {
  Columns columns(frame, settings.missing());
  Roles roles = settings.roles();
  roles.clock = clock;
  Schema& schema = model.schema = infer_schema(columns, roles, warnings);
  if (schema.clock && !schema.forecasts() && schema.reach() == Reach::row)
    schema.lags = settings.lags() ? *settings.lags() : usual_label_lags(columns, schema);
  if (schema.recording) {
    schema.recording = infer_recording_form(columns, schema, settings.whole("stack"), engine.pool,
                                            reading_meter(), warnings);
  } else if (settings.has("stack")) {
    fail_usage("--stack is for a column that names recordings, and there is none in the features");
  }
  model.members = settings.whole("ensemble").value_or(1);
  model.forecaster.pooling = settings.pooling();
}

void FleetJob::set_goal(TrainedModel& model) const {
  Schema& schema = model.schema;
  schema.goal = settings.goal();
  if (model.encog) schema.threshold = encog_threshold(*model.encog);
  for (const Target& target : schema.targets) {
    if (schema.goal == Goal::sharpe &&
        target.transform.value_or(Transform::none) != Transform::none)
      fail_usage("--loss sharpe takes {} as returns, as they are; leave out its --transform",
                 quote(target.name));
  }
}

void FleetJob::check_targets(const Dataset& data, const TrainedModel& model) const {
  std::set<Loss> losses;
  for (const OptionValues& point : settings.sweep_points())
    losses.insert(settings.at(point).method(model).head.loss);
  for (const Loss loss : losses) {
    if (has_log_link(loss)) data.encoder.refuse_targets_beyond(HUGE_VAL, kLosses[loss]);
    if (loss == Loss::cross_entropy && model.encog)
      data.encoder.refuse_targets_beyond(1, kLosses[loss]);
  }
}

void FleetJob::run(const std::shared_ptr<const Frame>& frame, TrainedModel& model,
                   std::atomic<Index>& nets) {
  if (!given.has("init")) begin(*frame, model);
  for (const char* option : {"set", "sweep"}) {
    const auto is_memory = [](const std::string& item) { return item.starts_with("memory="); };
    if (given.has("init") && std::ranges::any_of(given.list(option), is_memory))
      warnings.emplace_back("memory= sets how new nets start; those from --init keep their own");
  }
  if (model.schema.tells_next_class())
    settings.refuse_forecast_options("this target holds classes");
  set_goal(model);
  if (model.schema.by_position) {
    Columns columns(*frame, settings.missing());
    bind_by_position(model.schema, columns, settings.placement(), Use::train, warnings);
  }
  if (for_encog && (model.schema.forecasts() || model.schema.recording))
    check_fits_encog(model, {});
  model.options = settings.inheritable(model.schema);
  const Dataset data(
      model.schema, frame, settings.reading(), Use::train, warnings, true,
      Recordings::read(model.schema, *frame, engine.pool, reading_meter(), warnings));
  const std::vector<std::string> row_errors = data.encoder.describe_row_errors();
  if (!row_errors.empty() && settings.flag("strict"))
    fail("with --strict, nothing is trained: {}", fmt::join(row_errors, "\n"));
  append(warnings, row_errors);
  if (data.times && !settings.has("gaps")) append(warnings, describe_gaps(data, engine.pool));
  check_targets(data, model);
  before_training(data);
  model.schema.forecasts() ? train_series(data, model, nets) : train_table(data, model, nets);
  if (!model.schema.by.empty() && data.groups.find("")) {
    warnings.push_back(fmt::format("{}: rows with an empty {} were taken as one id", frame->source,
                                   quote(model.schema.by.front())));
  }
}

void FleetJob::train_table(const Dataset& data, TrainedModel& model, std::atomic<Index>& nets) {
  check_encog_device(model, engine.gpu() != nullptr);
  const Candidates candidates(given, settings, model);
  for (const Variant& variant : model.variants) {
    if (for_encog) check_fits_encog(model, variant.arch);
  }
  if (model.encog) model.entries.front() = encog_entry_for(model, data.encoder, true);
  const FleetTrainer trainer(model, candidates, settings, data.encoder, data.groups, engine);
  nets = trainer.nets();
  std::vector<Entry> entries;
  const auto bytes_needed = [&] { return trainer.bytes_needed() + data.frame->bytes(); };
  engine.train({[&] { return trainer.load(); }, bytes_needed}, control, [&] {
    check_memory(bytes_needed());
    entries = trainer.run(control);
  });

  failures = describe_failures(model.schema, entries, settings.optimizer());
  if (std::ranges::none_of(entries, &Entry::can_predict)) {
    append(failures, data.encoder.describe_row_errors());
    fail("no net was trained: {}", fmt::join(failures, "; "));
  }
  append(doubts, describe_doubts(model.schema, entries, settings.real("validate") != 0.0));
  if (const auto kept = merge_entries(std::move(entries), model); !kept.empty())
    doubts.push_back("the net from --init was kept as it was for " + quote_some(kept, 5));
  if (model.encog) model.encog = encog_network(model, model.entries.front());
}

void FleetJob::train_series(const Dataset& data, TrainedModel& model, std::atomic<Index>& nets) {
  const Panel panel(data, settings.gaps(), end);
  SeriesTrainer trainer(model, panel, settings, engine, control, fold);
  const auto bytes_needed = [&] { return trainer.bytes_needed() + data.frame->bytes(); };
  const auto train = [&] {
    check_memory(bytes_needed());
    doubts = trainer.run(given.has("epochs"));
  };
  if (clock) {
    train();  // A fold shares its engine and its meter with others.
  } else {
    nets = panel.size() * std::ssize(model.schema.targets);
    control.meter.total = nets * SeriesTrainer::meter_share(model.forecaster.pooling);
    engine.train({[&] { return trainer.load(); }, bytes_needed}, control, train);
  }

  std::vector<const SeriesEntry*> entries;
  for (const Index group : data.groups.sorted())
    entries.push_back(model.forecaster.find(data.groups.id(group)));
  failures = describe_failures(model.schema, entries);
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(entries, [&](const SeriesEntry* entry) {
      return std::ranges::any_of(entry->tracks, holds);
    });
  };
  if (!any([](const SeriesModel& track) { return !track.falls_back; }) &&
      any([](const SeriesModel& track) {
        return track.status == Status::diverged || track.status == Status::not_started;
      })) {
    fail("no net was trained: {}", fmt::join(failures, "; "));
  }
  // A fold is scored on the steps that follow it.
  append(doubts,
         describe_doubts(model.schema, entries, !clock && settings.real("validate") != 0.0));
}

}  // namespace shoal
