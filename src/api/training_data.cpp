#include "api/training_data.h"

#include <algorithm>
#include <set>

#include "api/apply/added_totals.h"
#include "api/events.h"
#include "base/append.h"
#include "data/audio/recording_files.h"
#include "data/series/gap_checks.h"
#include "data/table/by_position.h"
#include "data/table/tally.h"

namespace shoal {
namespace {

void choose_schema(const Settings& settings, const Frame& frame, const std::optional<Clock>& clock,
                   ThreadPool& pool, Meter& reading, std::vector<std::string>& warnings,
                   TrainedModel& model) {
  Columns columns(frame, settings.missing());
  begin_model(settings, columns, clock, warnings, model);
  Schema& schema = model.schema;
  if (schema.recording) {
    schema.recording =
        infer_recording_form(columns, schema, settings.stack, pool, reading, warnings);
  } else if (settings.stack) {
    fail_usage("--stack is for a column that names recordings, and there is none in the features");
  }
}

/// For a sample of a larger table, the schema is that of the whole.
Schema schema_for(Columns& columns, Roles roles, std::vector<std::string>& warnings) {
  const Whole* whole = columns.frame().whole.get();
  if (whole == nullptr || !whole->tally) return infer_schema(columns, roles, warnings);
  if (!roles.time.empty()) {
    Columns timed(whole->outline ? *whole->outline : columns.frame(), columns.missing());
    roles.clock = Times(timed, roles.time, roles.date_order).clock();
  }
  Columns tally(*whole->tally, columns.missing());
  Schema schema = infer_schema(tally, roles, warnings);
  count_missing(tally, schema);
  return schema;
}

void set_goal(const Settings& settings, TrainedModel& model) {
  Schema& schema = model.schema;
  schema.goal = settings.goal();
  if (model.traits().has_raw_outputs) schema.threshold = model.traits().threshold;
  for (const Target& target : schema.targets) {
    if (schema.goal == Goal::sharpe &&
        target.transform.value_or(Transform::none) != Transform::none)
      fail_usage("--loss sharpe takes {} as returns, as they are; leave out its --transform",
                 quote(target.name));
  }
}

void check_targets(const Dataset& data, const TrainedModel& model, const TrainOptions& options) {
  std::set<Loss> losses;
  for (const OptionValues& point : options.points)
    losses.insert(options.at(point).config.head.loss);
  for (const Loss loss : losses) {
    if (has_log_link(loss)) data.encoder.refuse_targets_beyond(HUGE_VAL, kLosses[loss]);
    if (loss == Loss::cross_entropy && model.traits().has_raw_outputs)
      data.encoder.refuse_targets_beyond(1, kLosses[loss]);
  }
}

}  // namespace

void check_training_options(const Settings& given, const Settings& settings) {
  // The share may be inherited.
  if (!given.sweep.empty() && settings.training.validate == 0.0)
    fail_usage(
        "--sweep chooses on validation rows, and with --validate 0 there are none; give --validate "
        "0.15");
  given.check_sweep();
  settings.check_series();
  static_cast<void>(settings.goal());
  for (const OptionValues& point : settings.sweep_points()) {
    const Settings own = settings.at(point);
    static_cast<void>(own.config(own.task().value_or(Task::regression)));
  }
}

void begin_model(const Settings& settings, Columns& columns, const std::optional<Clock>& clock,
                 std::vector<std::string>& warnings, TrainedModel& model) {
  model.runs = settings.runs;

  Roles roles = settings.roles();
  roles.clock = clock;
  const auto plain_net = settings.plain_net_option();
  roles.keeps_rare_levels = !plain_net && !settings.has_first_defaults;
  Schema& schema = model.schema = schema_for(columns, roles, warnings);
  schema.is_robust = schema.has_plain_rows() && !settings.has_first_defaults;
  for (const char* name : {"effort", "keep-wild"}) {
    if (settings.has(name) && !schema.is_robust)
      fail_usage("--{} is for tables, and not for series, sequences, images or recordings", name);
  }
  if (settings.has("effort") && plain_net)
    fail_usage(
        "--effort is for the default blend of nets, and {} means one plain net; leave out one",
        *plain_net);
  if (schema.forecasts()) model.pooling = settings.pooling();
  if (settings.has_first_defaults && schema.clock) {
    schema.has_own_calendars = true;
    schema.clock->weeks = WeekRule::iso;
    if (schema.clock->is_later_kind()) schema.clock->kind = Clock::Kind::number;
    if (schema.targets_are_inputs()) return;
  }
  std::vector<std::string> kept;
  for (const std::string& name : roles.categorical)
    kept.push_back(columns.frame().columns[*columns.find(name)].name);
  if (!roles.features.empty() || settings.has_first_defaults) kept = names_of(schema.features);
  problem_type(schema).complete(model, columns, settings.training, kept);
}

void check_gaps(const Settings& settings, const Dataset& rows, const Timeline& timeline,
                ThreadPool& pool, std::vector<std::string>& warnings) {
  if (settings.training.gaps) return;
  const GapReport report = report_gaps(rows, timeline, pool);
  if (report.doubt && !settings.has_first_defaults) throw Error(*report.doubt);
  append(warnings, report.warnings);
}

TrainingData::TrainingData(const Settings& given, const Settings& settings,
                           const std::shared_ptr<const Frame>& frame, TrainedModel& model,
                           ThreadPool& pool, Meter& reading, std::vector<std::string>& warnings,
                           const std::optional<Clock>& clock) {
  Schema& schema = model.schema;
  const auto is_memory = [](const std::string& item) { return item.starts_with("memory="); };
  if (frame->rows == 0) fail("{} has no rows", frame->source);
  // A part of a larger table follows what was settled for the whole.
  const bool is_settled = frame->whole && !given.init && !schema.targets.empty();
  if (!given.init) {
    if (!is_settled) choose_schema(settings, *frame, clock, pool, reading, warnings, model);
  } else if (std::ranges::any_of(given.constants, is_memory) ||
             std::ranges::any_of(given.sweep, is_memory)) {
    warnings.emplace_back("memory= sets how new nets start; those from --init keep their own");
  }
  if (schema.tells_next_class()) settings.refuse_forecast_options("this target holds classes");
  set_goal(settings, model);
  set_class_weights(settings.class_weights, schema);
  set_class_thresholds(settings.thresholds, schema);
  settings.check_quantiles(schema);
  if (!settings.quantiles.empty() && !schema.forecasts() && settings.training.validate == 0.0)
    fail_usage(
        "--quantiles come from the errors on held-out rows, and with --validate 0 there are none; "
        "give --validate 0.15");
  if (schema.by_position) {
    Columns columns(*frame, settings.missing());
    bind_by_position(schema, columns, settings.placement(), Use::train, warnings);
  }
  model.options = settings.inheritable(schema);
  options = for_trainer(given.values(), settings.values(), model);

  rows =
      std::make_unique<const Dataset>(schema, frame, settings.reading(), Use::train, warnings, true,
                                      Recordings::read(schema, *frame, pool, reading, warnings));
  const std::vector<std::string> row_errors = rows->encoder.describe_row_errors();
  if (!row_errors.empty() && settings.strict)
    fail("with --strict, nothing is trained: {}", fmt::join(row_errors, "\n"));
  append(warnings, row_errors);
  if (rows->times && !schema.sequence) {
    const Timeline timeline(*rows, settings.training.gaps);
    if (!schema.has_own_calendars && !is_settled) schema.calendar = timeline.calendar();
    // A fold's gaps are those of its backtest.
    if (!clock && !is_settled) check_gaps(settings, *rows, timeline, pool, warnings);
    if (is_settled && !settings.training.gaps)
      append(warnings, report_gaps(*rows, timeline, pool).warnings);
  }
  if (!schema.forecasts() && !settings.events.empty())
    fail_usage("--events is for forecasts of numbers, and this model makes none");
  if (!is_settled) set_training_events(settings, *rows, clock.has_value(), schema, warnings);
  check_targets(*rows, model, options);
  if (!schema.by.empty() && rows->groups.find("")) {
    warnings.push_back(fmt::format("{}: rows with an empty {} were taken as one id", frame->source,
                                   quote(schema.by.front())));
  }
  if (settings.totals) rows = add_totals(*rows, model, settings, Use::train, pool, warnings);
}

}  // namespace shoal
