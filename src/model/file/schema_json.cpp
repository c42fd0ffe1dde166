#include "model/file/schema_json.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/text.h"
#include "data/table/columns.h"
#include "model/file/calendar_json.h"
#include "model/file/events_json.h"

namespace shoal {
namespace {

using Strings = std::vector<std::string>;

Json feature_to_json(const Feature& feature) {
  Json json{
      {"name", feature.name}, {"kind", kFeatureKinds[feature.kind]}, {"missing", feature.missing}};
  if (feature.kind == FeatureKind::category) {
    json["levels"] = feature.levels;
    json["rare_levels"] = feature.rare_levels;
  }
  if (feature.kind == FeatureKind::date) json["periods"] = feature.periods;
  if (feature.date_order) json["date_order"] = kDateOrders[*feature.date_order];
  if (feature.transform != Transform::none) json["transform"] = kTransforms[feature.transform];
  if (feature.timing && feature.timing != Timing::past) json["timing"] = kTimings[*feature.timing];
  if (feature.timing && feature.imputation == Imputation::mean) json["blank_is_a_level"] = true;
  return json;
}

/// A category's values, to which cells are matched by level_key(), or a target's classes.
Strings levels_from_json(const Json& json, bool are_classes = false) {
  auto levels = json.get<Strings>();
  Dictionary keys;
  for (Index i = 0; i < std::ssize(levels); ++i) {
    if (keys.add(are_classes ? std::string_view(levels[i]) : level_key(levels[i])) != i)
      fail("it lists the value {} twice", quote(levels[i]));
  }
  return levels;
}

Feature feature_from_json(const Json& json) {
  Feature feature{.name = json.at("name"),
                  .kind = kFeatureKinds.parse(json.at("kind").get<std::string>()),
                  .missing = json.at("missing")};
  if (feature.kind == FeatureKind::category) {
    feature.levels = levels_from_json(json.at("levels"));
    json.at("rare_levels").get_to(feature.rare_levels);
  }
  if (feature.kind == FeatureKind::date) json.at("periods").get_to(feature.periods);
  if (json.contains("date_order"))
    feature.date_order = kDateOrders.parse(json["date_order"].get<std::string>());
  feature.transform = kTransforms.parse(json.value("transform", "none"));
  if (json.contains("timing")) feature.timing = kTimings.parse(json["timing"].get<std::string>());
  return feature;
}

Feature array_feature(Index place) {
  return {.name = fmt::format("x{}", place)};
}

/// Then only their count is stored, since a large image's names would outgrow the file's header.
bool has_array_features(const Schema& schema) {
  Index place = 0;
  return schema.image && std::ranges::all_of(schema.features, [&](const Feature& feature) {
           return feature.name == array_feature(place++).name &&
                  feature.kind == FeatureKind::number && feature.missing == 0 &&
                  feature.transform == Transform::none;
         });
}

void features_from_json(const Json& json, Schema& schema) {
  if (json.is_number()) {
    const Index count = json;
    if (count > kMostColumns) fail("its images are beyond the limit of {} columns", kMostColumns);
    for (Index place = 0; place < count; ++place) schema.add_feature(array_feature(place));
  } else {
    for (const Json& feature : json) {
      schema.add_feature(feature_from_json(feature));
      if (Feature& added = schema.features.back();
          added.kind == FeatureKind::category && feature.value("blank_is_a_level", false))
        added.imputation = Imputation::mean;
    }
  }
}

Json time_to_json(const Schema& schema) {
  const Clock& clock = *schema.clock;
  Json json{{"columns", clock.columns},
            {"kind", kClockKinds[clock.kind]},
            {"decimals", clock.decimals},
            {"applies_zones", clock.applies_zones},
            {"horizon", schema.horizon}};
  if (clock.date_order) json["date_order"] = kDateOrders[*clock.date_order];
  if (clock.weeks != WeekRule::iso) json["weeks"] = kWeekRules[clock.weeks];
  if (schema.calendar) json["calendar"] = CalendarJson::write(*schema.calendar);
  if (schema.events) json["events"] = events_to_json(*schema.events);
  if (schema.separate_targets) json["separate_targets"] = true;
  if (!schema.targets_are_inputs()) json["lags"] = schema.lags;
  if (schema.all_lags) json["lags"] = "all";
  return json;
}

void time_from_json(const Json& json, Schema& schema) {
  Clock& clock =
      schema.clock.emplace(Clock{.columns = json.at("columns").get<Strings>(),
                                 .kind = kClockKinds.parse(json.at("kind").get<std::string>()),
                                 .decimals = json.at("decimals"),
                                 .applies_zones = json.at("applies_zones")});
  if (json.contains("date_order"))
    clock.date_order = kDateOrders.parse(json["date_order"].get<std::string>());
  clock.weeks = kWeekRules.parse(json.value("weeks", "iso"));
  if (json.contains("calendar"))
    schema.calendar = CalendarJson::read(json["calendar"], clock.dated());
  schema.has_own_calendars = !schema.calendar;
  schema.separate_targets = json.value("separate_targets", false);
  schema.horizon = json.at("horizon");
  schema.all_lags = json.contains("lags") && json["lags"] == "all";
  schema.lags = schema.all_lags ? 1 : json.value("lags", Index{1});
  if (clock.columns.empty() || schema.horizon < 0 || schema.lags < 1 || schema.lags > kMostSteps ||
      clock.decimals < 0 || clock.decimals > 18)
    fail("its time is malformed");
  if (json.contains("events"))
    schema.events = std::make_shared<EventCalendar>(events_from_json(json["events"], schema));
}

Volume image_from_json(const Json& json, const Schema& schema) {
  const Volume image{json.at("channels"), json.at("height"), json.at("width"), json.at("axes"),
                     json.at("channels_last")};
  const Index units = std::ssize(schema.features);
  if (std::min({image.channels, image.height, image.width}) < 1 ||
      units / image.channels / image.height < image.width || image.units() != units ||
      schema.inputs() != units || schema.dense_inputs() != units || schema.clock ||
      schema.reach() != Reach::row || (image.axes != 2 && (image.axes != 1 || image.height != 1)))
    fail("its shape does not suit its features");
  return image;
}

Json recording_to_json(const RecordingForm& form) {
  Json json{{"width", form.width}, {"stack", form.stack}};
  if (const auto& mel = form.sound)
    json["sound"] = {{"rate", mel->rate}, {"window", mel->window}, {"hop", mel->hop}};
  return json;
}

RecordingForm recording_from_json(const Json& json) {
  constexpr Index kMostWidth = Index{1} << 32;
  RecordingForm form{.width = json.at("width"), .stack = json.at("stack")};
  if (json.contains("sound")) {
    const Json& mel = json["sound"];
    form.sound = MelSettings{mel.at("rate"), mel.at("window"), mel.at("hop"), form.width};
  }
  if (form.width < 1 || form.width > kMostWidth || form.stack < 1 || form.stack > kMostStacked ||
      (form.sound && !form.sound->is_valid()))
    fail("its recordings' settings are malformed");
  return form;
}

void class_options_from_json(const Json& json, Target& target) {
  if (json.contains("class_weights")) json["class_weights"].get_to(target.class_weights);
  target.is_balanced = json.value("balanced", false);
  if (!target.class_weights.empty() &&
      (target.class_weights.size() != target.classes.size() ||
       !std::ranges::all_of(target.class_weights, [](double weight) { return weight > 0; })))
    fail("its class weights do not suit its classes");
  if (!json.contains("class_threshold")) return;
  const Json& threshold = json["class_threshold"];
  const auto found = std::ranges::find(target.classes, threshold.at("class").get<std::string>());
  if (found == target.classes.end()) fail("it has a threshold for a class that it lacks");
  target.class_threshold = {found - target.classes.begin(),
                            threshold.at("probability").get<double>()};
}

void check_recordings_and_tokens(const Schema& schema) {
  const Index columns = std::ranges::count(schema.features, FeatureKind::recording, &Feature::kind);
  if (schema.recording ? columns != 1 || schema.features.size() != 1 || schema.clock ||
                             schema.sequence || schema.all_lags || schema.by_position
                       : columns > 0)
    fail("its recordings do not suit its columns");
  if (schema.task == Task::ctc &&
      (schema.targets.size() != 1 || !schema.targets.front().alphabet->is_valid() ||
       schema.reach() != Reach::sequence || schema.goal != Goal::fit || schema.by_position))
    fail("its tokens are malformed, or do not suit its columns");
}

}  // namespace

Json schema_to_json(const Schema& schema) {
  Json json{{"task", kTasks[schema.task]},
            {"by", schema.by},
            {"targets", Json::array()},
            {"features", Json::array()},
            {"left_out", Json::array()}};
  for (const Target& target : schema.targets) {
    Json& one =
        json["targets"].emplace_back(Json{{"name", target.name}, {"classes", target.classes}});
    if (target.transform) one["transform"] = kTransforms[*target.transform];
    if (target.is_input) one["season"] = target.season;
    if (!target.shows_season) one["shows_season"] = false;
    if (target.whole) one["whole"] = *target.whole;
    if (!target.class_weights.empty()) one["class_weights"] = target.class_weights;
    if (target.is_balanced) one["balanced"] = true;
    if (const auto& threshold = target.class_threshold) {
      one["class_threshold"] = {{"class", target.classes[threshold->label]},
                                {"probability", threshold->probability}};
    }
    if (target.alphabet) {
      one["token_kind"] = kTokenKinds[target.alphabet->kind];
      one["alphabet"] = target.alphabet->tokens;
    }
  }
  if (has_array_features(schema)) {
    json["features"] = schema.features.size();
  } else {
    for (const Feature& feature : schema.features)
      json["features"].push_back(feature_to_json(feature));
  }
  for (const LeftOut& column : schema.left_out) {
    json["left_out"].push_back({{"name", column.name}, {"reason", column.reason}});
  }
  if (schema.is_robust) json["robust"] = true;
  if (schema.goal != Goal::fit) json["goal"] = kGoals[schema.goal];
  if (schema.threshold != 0) json["threshold"] = schema.threshold;
  if (schema.by_position) json["by_position"] = true;
  if (schema.weight) json["weight"] = *schema.weight;
  if (schema.sequence) json["sequence"] = *schema.sequence;
  if (schema.decimal) json["decimal"] = std::string(1, *schema.decimal);
  if (const auto& image = schema.image) {
    json["shape"] = {{"channels", image->channels},
                     {"height", image->height},
                     {"width", image->width},
                     {"axes", image->axes},
                     {"channels_last", image->channels_last}};
  }
  if (schema.recording) json["recording"] = recording_to_json(*schema.recording);
  if (schema.clock) json["time"] = time_to_json(schema);
  if (!schema.clock && schema.all_lags) json["lags"] = "all";
  return json;
}

Schema schema_from_json(const Json& json) {
  Schema schema;
  schema.task = kTasks.parse(json.at("task").get<std::string>());
  schema.goal = kGoals.parse(json.value("goal", "fit"));
  schema.threshold = json.value("threshold", 0.0);
  schema.by_position = json.value("by_position", false);
  schema.is_robust = json.value("robust", false);
  json.at("by").get_to(schema.by);
  schema.all_lags = json.value("lags", "") == "all";
  if (json.contains("time")) time_from_json(json["time"], schema);
  for (const Json& target : json.at("targets")) {
    Target& one =
        schema.add_target({target.at("name"), levels_from_json(target.at("classes"), true)});
    if (target.contains("transform"))
      one.transform = kTransforms.parse(target["transform"].get<std::string>());
    one.season = std::max(Index{1}, target.value("season", Index{1}));
    one.shows_season = target.value("shows_season", true);
    if (target.contains("whole")) one.whole = target["whole"].get<double>();
    const Index classes = std::ssize(one.classes);
    if (schema.task == Task::classification ? classes < 2 : classes > 0)
      fail("its classes do not suit its task");
    class_options_from_json(target, one);
    if (schema.task == Task::ctc) {
      one.alphabet = Alphabet{kTokenKinds.parse(target.at("token_kind").get<std::string>()),
                              target.at("alphabet").get<Strings>()};
    }
  }
  features_from_json(json.at("features"), schema);
  for (const Json& column : json.at("left_out"))
    schema.left_out.push_back({column.at("name"), column.at("reason")});
  if (json.contains("weight")) schema.weight = json["weight"].get<std::string>();
  if (json.contains("decimal")) schema.decimal = json["decimal"] == "," ? ',' : '.';
  if (json.contains("sequence")) schema.sequence = json["sequence"].get<std::string>();
  if (schema.sequence && (schema.all_lags || schema.horizon > 0 || schema.lags > 1))
    fail("it has both sequences and lags");
  if (!schema.clock && !schema.sequence &&
      std::ranges::any_of(schema.features, takes_differences, &Feature::transform))
    fail("it takes differences of rows that have no order");
  if (json.contains("recording")) schema.recording = recording_from_json(json["recording"]);
  check_recordings_and_tokens(schema);
  if (json.contains("shape")) schema.image = image_from_json(json["shape"], schema);
  if (schema.targets.empty() || (schema.inputs() == 0 && !schema.targets_are_inputs()))
    fail("it has no inputs or no targets");
  return schema;
}

}  // namespace shoal
