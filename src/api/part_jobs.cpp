#include "api/part_jobs.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/apply/model_input.h"
#include "api/input.h"
#include "api/report/model_report.h"
#include "api/training_data.h"
#include "base/append.h"
#include "base/archive.h"
#include "base/background.h"
#include "base/system.h"
#include "data/table/tally.h"
#include "io/arrow/memory_columns.h"
#include "model/file/model_fields.h"
#include "model/merged_model.h"
#include "model/training/shared_fit.h"
#include "shoal/version.h"

namespace shoal {
namespace {

/// What the options say of the columns, or else the model.
struct PartRoles {
  PartRoles(const Model* model, const Options& options) : settings(options.values()) {
    if (model == nullptr) {
      roles = settings.roles();
      roles.request_columns(request);
      return;
    }
    const TrainedModel& trained = Internals::trained(*model);
    const Schema& schema = trained.schema;
    settings = with_kept_options(settings, trained);
    schema.request_columns(Use::forecast, request);
    roles.by = schema.by;
    roles.time = request.times;
    roles.targets = names_of(schema.targets);
    roles.sequence = schema.sequence;
    roles.all_lags = schema.all_lags;
    roles.horizon = schema.horizon;
    roles.features = names_of(schema.features);
    for (const Feature& feature : schema.features) {
      if (feature.timing == Timing::known) roles.known.push_back(feature.name);
    }
  }

  Settings settings;
  Roles roles{};
  CsvRequest request;
};

/// One job on rows in memory, with no files and no checkpoint.
class PartJob {
 public:
  explicit PartJob(const Options& options)
      : settings_(options.values()), engine_(settings_.devices, Engine::Purpose::training) {
    join_background_at_exit();
    check_training_options(settings_, settings_);
  }

  /// Gives `model` its schema, if it has none yet.
  TrainingData read(const Table& table, TrainedModel& model) {
    const auto frame = load_rows(table, settings_.csv_request(), settings_, nullptr, engine_.pool,
                                 meters_.reading, warnings);
    return {settings_, settings_, frame, model, engine_.pool, meters_.reading, warnings};
  }

  void train(const TrainingData& rows, TrainedModel& model) {
    JobControl control{meters_.training, settings_.max_seconds};
    Trainer trainer(model, *rows.rows, rows.options, engine_);
    control.meter.total = Trainer::kMeterShare;
    Findings found;
    engine_.train(trainer.demand(), control, [&] { found = trainer.run(control); });
    append(warnings, control.meter.notices.all());
    if (!found.failures.empty() && settings_.strict)
      fail("{} (with --strict, no model is saved)", fmt::join(found.failures, "; "));
    append(warnings, found.failures);
    append(warnings, found.doubts);
  }

  Frame tally(std::span<const Table> tallies) {
    std::vector<Frame> columns;
    for (const Table& table : tallies) {
      Frame& own = columns.emplace_back(*Internals::frame(table));
      const std::vector<Column> counted = own.columns;
      mask_marked_numbers(own, settings_.missing(), engine_.pool, meters_.reading);
      // A count is no mark.
      if (!counted.empty()) own.columns.back() = counted.back();
    }
    return make_tally(columns);
  }

  std::vector<std::string> warnings;

 private:
  Settings settings_;
  JobMeters meters_;
  Engine engine_;
};

/// A copy of a table that is part of a whole, with that tally if there is one.
Table as_part(const Table& table, std::shared_ptr<const Frame> tally) {
  const auto frame = std::make_shared<Frame>(*Internals::frame(table));
  Whole whole = frame->whole ? *frame->whole : Whole();
  whole.tally = std::move(tally);
  frame->whole = std::make_shared<const Whole>(std::move(whole));
  return Internals::table(frame);
}

}  // namespace

std::string part_roles(const Table& table, const Model* model, const Options& options) {
  const auto [settings, roles, request] = PartRoles(model, options);
  const Columns columns(*Internals::frame(table), {});
  if (model == nullptr) {
    check_training_options(settings, settings);
    if (roles.targets.empty()) refuse_no_target();
  }
  // A model's own job says which columns it misses.
  const auto places = [&](const std::vector<std::string>& names, std::string_view option) {
    std::vector<Index> found;
    for (const std::string& name : names) {
      if (model == nullptr || columns.find(name))
        found.push_back(columns.require(name, fmt::format("for {}", option)));
    }
    return found;
  };
  Json json{{"by", places(roles.by, "--by")},
            {"time", places(roles.time, "--time")},
            {"targets", places(roles.targets, "--target")},
            {"known", places(roles.known, "--known")},
            {"features", places(roles.features, "--features")},
            {"ignored", places(roles.ignored, "--ignore")},
            {"marks", settings.missing().sentinels()},
            {"has_ids", !roles.by.empty()},
            {"has_calendar", !roles.time.empty() && !roles.sequence},
            {"forecasts", roles.horizon > 0},
            {"goes_by_row", roles.time.empty() && !roles.sequence && !roles.all_lags}};
  json["labels"] = places(request.as_text, "--categorical or --sequence");
  return json.dump();
}

Table part_ids(const Table& table, const Model* model, const Options& options) {
  const auto [settings, roles, request] = PartRoles(model, options);
  const std::shared_ptr<const Frame> frame = Internals::frame(table);
  Columns columns(*frame, settings.missing());
  const auto result = std::make_shared<Frame>();
  result->rows = frame->rows;
  result->columns = {{.name = "id", .kind = Column::Kind::text},
                     {.name = "has_target", .numbers = std::vector(frame->rows, Packed(0))}};
  Column& ids = result->columns.front();
  ids.codes.resize(frame->rows);
  const Groups groups(columns, roles.by);
  for (Index group = 0; group < groups.size(); ++group) {
    const Dictionary::Code code = ids.texts.add(groups.id(group));
    for (const Index row : groups.rows(group)) ids.codes[row] = code;
  }
  const MissingMarks& marks = columns.missing();
  for (const std::string& name : roles.targets) {
    const auto place = columns.find(name);
    for (Index row = 0; place && row < frame->rows; ++row) {
      const Column& target = frame->columns[*place];
      if (target.kind == Column::Kind::text
              ? !marks.in_text(target.text(row))
              : !std::isnan(target.number(row)) && !marks.is_sentinel(target.number(row)))
        result->columns.back().numbers[row] = Packed(1);
    }
  }
  return Internals::table(result);
}

PartPlan plan_parts(const Table& sample, std::span<const Table> tallies, const Options& options) {
  PartJob job(options);
  TrainedModel model;
  SharedFit fit;
  TrainingData rows =
      job.read(as_part(sample, std::make_shared<const Frame>(job.tally(tallies))), model);
  if (model.schema.forecasts()) {
    rows.options.records = &fit;
    job.train(rows, model);
  }
  TrainedModel scored = model.without_groups();
  if (model.schema.forecasts()) fit.scored.give_to(scored);
  return {pack(std::string(version()), model_tensors(scored), model_tensors(model.without_groups()),
               fit),
          ready_report("", Json::object(), job.warnings)};
}

Training train_part(const Table& part, std::string_view plan, const Options& options) {
  PartJob job(options);
  std::string release;
  unpack(plan, release);
  if (release != version()) {
    fail("the plan is from shoal {}, and this is shoal {}; install one release on all machines",
         printable(release), version());
  }
  TensorFile scored;
  TensorFile refitted;
  SharedFit fit;
  unpack(plan, release, scored, refitted, fit);
  const auto model = std::make_shared<TrainedModel>(model_from_tensors(scored));
  fit.refitted = SharedFit::Members::of(model_from_tensors(refitted));

  TrainingData rows =
      job.read(Internals::frame(part)->whole ? part : as_part(part, nullptr), *model);
  rows.options.follows = &fit;
  job.train(rows, *model);
  const bool is_trained =
      model->schema.forecasts() || std::ranges::any_of(model->groups, &GroupModel::is_trained);
  return {Internals::model(model, {}), ready_report("", {{"trained", is_trained}}, job.warnings)};
}

Training join_parts(std::span<const Model> parts) {
  if (parts.empty()) fail_usage("there are no parts to join");
  const auto head_of = [](const TrainedModel& model) {
    return pack(model_tensors(model.without_groups()));
  };
  const auto all = std::make_shared<TrainedModel>(Internals::trained(parts[0]).without_groups());
  const std::string head = head_of(*all);
  std::vector<NamedModel> named;
  for (const Model& part : parts) {
    const TrainedModel& own = Internals::trained(part);
    if (own.is_merged() || head_of(own) != head)
      fail("these models did not follow one plan; use merge for models that were trained apart");
    named.push_back({fmt::format("part {}", named.size() + 1), &own});
    append(all->groups, own.groups);
  }
  check_mergeable(named);
  std::ranges::sort(all->groups, {}, &GroupModel::id);
  return {Internals::model(all, {}),
          Internals::report({[all] { return report_type(*all).summary(*all, all->groups); },
                             [all] { return report_type(*all).json(*all, all->groups, false); },
                             {}})};
}

}  // namespace shoal
