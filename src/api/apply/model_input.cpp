#include "api/apply/model_input.h"

#include "api/apply/added_totals.h"
#include "api/events.h"
#include "api/input.h"
#include "base/append.h"
#include "data/series/gap_checks.h"
#include "data/table/by_position.h"

namespace shoal {

Settings with_kept_options(const Settings& settings, const TrainedModel& model) {
  OptionValues kept;
  for (const char* name : {"missing", "gaps", "quantiles", "point", "floor", "ceiling", "totals"}) {
    if (const auto found = model.options.find(name);
        found != model.options.end() && !settings.has(name))
      kept.insert(*found);
  }
  if (settings.totals) kept.erase("point");
  return settings.at(kept);
}

std::optional<std::string> chosen_id(const TrainedModel& model, const Settings& settings) {
  if (!settings.id) return std::nullopt;
  // The model need not have been trained on that total.
  if (settings.totals && settings.id->ends_with('*')) return canonical(*settings.id);
  return model.select(canonical(*settings.id)).front().id;
}

namespace {

const TrainedModel& chosen_part(const TrainedModel& whole, const Settings& settings) {
  return settings.id ? whole.part_for(settings.id) : whole;
}

/// The parts of a merged model each get them in their own job.
std::optional<TrainedModel> with_given_events(const TrainedModel& model, const Settings& settings,
                                              std::vector<std::string>& warnings) {
  if (settings.events.empty() || model.is_merged()) return std::nullopt;
  if (!model.schema.events)
    fail_usage("this model was trained without --events, so it knows no effect of any");
  TrainedModel other = model;
  other.schema.events =
      std::make_shared<EventCalendar>(read_events(settings, model.schema, warnings));
  return other;
}

}  // namespace

ModelInput::ModelInput(const TrainedModel& whole, const Data& source, const Settings& given,
                       Use use)
    : with_events_(with_given_events(chosen_part(whole, given), given, event_warnings_)),
      model(with_events_ ? *with_events_ : chosen_part(whole, given)),
      use(use),
      settings(with_kept_options(given, model)),
      asks_for_quantiles(given.has("quantiles")),
      chosen(chosen_id(model, given)),
      warnings(std::move(event_warnings_)),
      engine(given.devices) {
  const Schema& schema = model.schema;
  settings.check_bounds();
  for (const std::string_view name : {"point", "floor", "ceiling"}) {
    if (given.has(name) && !schema.forecasts())
      fail_usage("--{} is for forecasts of numbers, and this model makes none", name);
  }
  if (use == Use::score && given.start && !schema.clock)
    fail_usage("--start is a time, but this model was trained without --time");
  if (use == Use::score && given.start && schema.sequence)
    fail_usage("--start is for a series; this model scores whole sequences, so leave it out");
  if (given.beam && schema.task != Task::ctc)
    fail_usage("--beam decodes transcripts, but this model was trained without --task ctc");
  if (given.has("threshold")) set_class_thresholds(given.thresholds, adapted_.emplace(schema));
  CsvRequest request = settings.csv_request();
  schema.request_columns(use, request);
  Meter meter;
  const auto frame = load_rows(source, request, settings, &schema, engine.pool, meter, warnings);
  if (frame->array && frame->file && use == Use::score && !given.labels && !schema.by_position &&
      !ColumnFinder(frame->names()).find(schema.targets.front().name))
    fail_usage("{} has no targets to score against; give them with --labels FILE", frame->source);
  Columns columns(*frame, settings.missing());
  append(warnings, model.warnings());
  append(warnings, engine.warnings());
  if (schema.by_position)
    bind_by_position(adapted_.emplace(schema), columns, settings.placement(), use, warnings);
  for (const std::string& name : schema.by) {
    if (!chosen)
      static_cast<void>(
          columns.require(name, "to choose each row's net by (or pick one with --id)"));
    has_ids_ = has_ids_ && columns.find(name);
  }
  if (model.is_merged()) {
    adapted_.emplace().by = schema.by;
    data = std::make_unique<Dataset>(*adapted_, frame, settings.reading(), Use::future, warnings);
    return;
  }
  data = std::make_unique<Dataset>(adapted_ ? *adapted_ : schema, frame, settings.reading(), use,
                                   warnings, has_ids_,
                                   Recordings::read(schema, *frame, engine.pool, meter, warnings));
  for (std::string& row_errors : data->encoder.describe_row_errors())
    warn_or_fail(std::move(row_errors));
  if (data->times && !schema.sequence && !settings.training.gaps) check_gaps();
  if (with_events_) {
    std::vector<std::string> ids;
    for (const GroupModel& group : model.groups) ids.push_back(group.id);
    warn_of_unknown_ids(*schema.events, *data, std::move(ids), warnings);
  }
  if (given.totals && !has_ids_)
    fail("{} lacks the id columns, which --totals sums over", frame->source);
  if (settings.totals && has_ids_ && use != Use::predict)
    data = add_totals(*data, model, settings, use, engine.pool, warnings);
}

void ModelInput::check_gaps() {
  const GapReport gaps = report_gaps(*data, Timeline(*data, std::nullopt), engine.pool);
  // Training has settled what gaps mean, if it met any.
  const auto had_gaps = [](const GroupModel& group) { return group.series->absent > 0; };
  if (gaps.doubt && !model.schema.has_own_calendars && std::ranges::none_of(model.groups, had_gaps))
    throw Error(*gaps.doubt);
  append(warnings, gaps.warnings);
}

Index ModelInput::horizon() const {
  const Index most = model.schema.horizon;
  const Index wanted = settings.given_horizon.value_or(most);
  if (wanted < 1) fail_usage("--horizon must be at least 1 for a forecast");
  if (wanted > most) {
    fail_usage("the model forecasts {}, not {}; train it with --horizon {}", count_of(most, "step"),
               wanted, wanted);
  }
  return wanted;
}

std::optional<Tick> ModelInput::start() const {
  const auto text = settings.start;
  return text ? std::optional(data->times->parse(*text, "--start")) : std::nullopt;
}

Frame ModelInput::leading_columns(bool with_time) {
  const Schema& schema = model.schema;
  std::vector<std::string> names = schema.by;
  if (schema.sequence) names.push_back(*schema.sequence);
  if (schema.recording) names.push_back(schema.features.front().name);
  if (schema.clock && with_time) append(names, schema.clock->columns);
  Frame result;
  result.rows = data->frame->rows;
  for (const std::string& name : names) {
    Column& column = result.columns.emplace_back(Column{.name = name, .kind = Column::Kind::text});
    if (data->columns.find(name)) {
      const Column& source = data->columns.text(name);
      column.texts = source.texts;
      column.codes = source.codes;
    } else {
      column.codes.assign(result.rows, column.texts.add(split_id(
                                           *chosen, schema.by.size())[result.columns.size() - 1]));
    }
  }
  return result;
}

void ModelInput::answer_repeats(Frame& answers) const {
  if (model.schema.sequence) return;
  for (Column& column : answers.columns) {
    for (const Groups::Repeat& repeat : data->groups.repeats()) {
      if (!column.numbers.empty()) column.numbers[repeat.row] = column.numbers[repeat.first];
      if (!column.codes.empty()) column.codes[repeat.row] = column.codes[repeat.first];
    }
  }
}

void ModelInput::warn_or_fail(std::string problem) {
  if (settings.strict) throw Error(problem);
  warnings.push_back(std::move(problem));
}

}  // namespace shoal
