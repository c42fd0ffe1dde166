#include "model/file/model_fields.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/archive.h"
#include "io/json_limits.h"
#include "model/file/model_checks.h"
#include "model/merged_model.h"

namespace shoal {
namespace {

/// Any number may be read as a whole one, which is undefined for a real beyond their range.
bool has_huge_real(const Json& json) {
  if (json.is_structured()) return std::any_of(json.begin(), json.end(), has_huge_real);
  return json.is_number_float() && std::abs(json.get<double>()) > INT32_MAX;
}

/// The confusion matrix's cells that are not 0.
struct ConfusionCell {
  Index truth = 0;
  Index answer = 0;
  Index rows = 0;
};

void visit_fields(Fields& fields, ConfusionCell& cell) {
  fields("truth", cell.truth);
  fields("answer", cell.answer);
  fields("rows", cell.rows);
}

}  // namespace

// These names are the format. A field may be added, with a default that keeps old models as they
// were; none may be renamed.

void visit_fields(Fields& fields, Scale& scale) {
  fields("center", scale.center);
  fields("spread", scale.spread);
}

void visit_fields(Fields& fields, Bounds& bounds) {
  fields("low", bounds.low);
  fields("high", bounds.high);
}

void visit_fields(Fields& fields, ClassSums& sums) {
  fields("weight", sums.weight);
  fields("predicted", sums.predicted);
  fields("found", sums.found);
  fields("auc_weight", sums.auc_weight);
  fields("auc", sums.auc);
  fields("baseline_auc", sums.baseline_auc);
  fields("linear_auc", sums.linear_auc);
}

void visit_fields(Fields& fields, PairedLosses& losses) {
  fields("rows", losses.rows);
  fields("model", losses.model);
  fields("rival", losses.rival);
  fields("squares", losses.squares);
}

void visit_fields(Fields& fields, ErrorQuantiles& errors) {
  fields("predictions", errors.predictions);
  fields("scales", errors.scales);
  fields("quantiles", errors.quantiles);
  fields("was_negative", errors.was_negative);
}

void visit_fields(Fields& fields, MetricSums& sums) {
  fields("weight", sums.weight);
  fields("model_first", sums.model[0]);
  fields("model_second", sums.model[1]);
  fields("baseline_first", sums.baseline[0]);
  fields("baseline_second", sums.baseline[1]);
  fields("transcripts", sums.transcripts);
  fields("substitutions", sums.edits.substitutions);
  fields("deletions", sums.edits.deletions);
  fields("insertions", sums.edits.insertions);
  fields("linear_weight", sums.linear_weight);
  fields("linear_first", sums.linear[0]);
  fields("linear_second", sums.linear[1]);
  fields("classes", sums.classes);
  fields("against_baseline", sums.against_baseline);
  fields("against_linear", sums.against_linear);
  std::vector<ConfusionCell> cells;
  for (const auto& [classes, rows] : sums.confusion)
    cells.push_back({classes.first, classes.second, rows});
  fields("confusion", cells);
  if (!fields.reads()) return;
  for (const auto& [truth, answer, rows] : cells) sums.confusion[{truth, answer}] = rows;
}

void visit_fields(Fields& fields, TableInfo& table) {
  fields("variant", table.variant);
  fields("training_rows", table.training_rows);
  fields("validation_rows", table.validation_rows);
  fields("score_in_doubt", table.score_in_doubt);
  fields("input_scales", table.scaling.inputs);
  fields("target_scales", table.scaling.targets);
  fields("input_bounds", table.scaling.input_bounds);
  fields("target_bounds", table.scaling.target_bounds);
  fields("commonest", table.scaling.commonest);
  fields("folds", table.folds);
  fields("scored_by_date", table.scored_by_date);
  fields("baseline", table.scaling.baseline);
  fields("scored_rows", table.score.rows);
  fields("scores", table.score.targets);
  fields("errors", table.errors);
}

void visit_fields(Fields& fields, SeriesTransform& transform) {
  fields("season", transform.season);
  fields("kind", transform.transform, kTransforms);
  fields("counts", transform.counts);
  fields("periods", transform.periods);
  fields("fixed_scales", transform.fixed);
}

void visit_fields(Fields& fields, Ensemble& ensemble) {
  fields("members", ensemble.members);
  fields("point", ensemble.point);
  fields("transform", ensemble.transform);
  fields("trust", ensemble.trust);
}

void visit_fields(Fields& fields, SeriesScale& scale) {
  fields("floor", scale.floor);
  fields("target", scale.target);
  fields("deviation", scale.deviation);
  fields("steady", scale.steady);
  fields("inputs", scale.inputs);
  fields("effects", scale.effects);
  fields("known_lows", scale.known_lows);
  fields("known_highs", scale.known_highs);
}

void visit_fields(Fields& fields, SeriesScore::Errors& errors) {
  fields("absolute", errors.absolute);
  fields("squared", errors.squared);
  fields("signed", errors.signed_sum);
  fields("symmetric", errors.symmetric);
  fields("scaled", errors.scaled);
  fields("scaled_squared", errors.scaled_squared);
  fields("lead", errors.lead);
  fields("lead_squared", errors.lead_squared);
}

void visit_fields(Fields& fields, SeriesScore& score) {
  fields("points", score.points);
  fields("by_squares", score.by_squares);
  fields("horizons", score.horizons);
  fields("weight", score.weight);
  fields("volume", score.volume);
  fields("model", score.errors[kModel]);
  fields("naive", score.errors[kNaive]);
  fields("seasonal_naive", score.errors[kSeasonalNaive]);
  fields("mean", score.errors[kMean]);
  fields("median", score.errors[kMedian]);
  fields("sources", score.sources);
}

void visit_fields(Fields& fields, Intervals& intervals) {
  fields("transform", intervals.warp.transform, kTransforms);
  fields("floor", intervals.warp.floor);
  fields("relative", intervals.relative);
  fields("unit", intervals.unit);
  fields("widths", intervals.widths);
  fields("grid", intervals.grid);
}

void visit_fields(Fields& fields, KnownInput& input) {
  fields("low", input.low);
  fields("high", input.high);
  fields("mean", input.mean);
  fields("closes_at", input.closes_at);
}

void visit_fields(Fields& fields, CycleEffect& effect) {
  fields("share", effect.share);
  fields("excess_share", effect.excess_share);
  fields("threshold", effect.threshold);
}

void visit_fields(Fields& fields, EventEffects& events) {
  fields("terms", events.terms);
  fields("effects", events.effects);
  fields("closing", events.closing);
  fields("closed_weekdays", events.closed_weekdays);
}

void visit_fields(Fields& fields, Effects& effects) {
  fields("is_additive", effects.is_additive);
  fields("shift", effects.shift);
  fields("size", effects.size);
  fields("inputs", effects.inputs);
  fields("by_input", effects.by_input);
  fields("by_cycle", effects.by_cycle);
  fields("events", effects.events);
}

void visit_fields(Fields& fields, LongCycle& cycle) {
  fields("months", cycle.months);
  fields("ticks", cycle.ticks);
  fields("reach", cycle.reach);
  fields("slow_seasons", cycle.slow_seasons);
  fields("most", cycle.most);
  fields("least", cycle.least);
  fields("hides_from_later", cycle.hides_from_later);
}

void visit_fields(Fields& fields, CoefficientPrior& prior) {
  fields("means", prior.means);
  fields("variances", prior.variances);
}

void visit_fields(Fields& fields, FleetEvents& fleet) {
  fields("events", fleet.events);
  fields("closing", fleet.closing);
  fields("terms", fleet.terms);
  fields("by_term", fleet.by_term);
}

void visit_fields(Fields& fields, FleetEffects& fleet) {
  fields("is_additive", fleet.is_additive);
  fields("inputs", fleet.inputs);
  fields("by_input", fleet.by_input);
  fields("by_cycle", fleet.by_cycle);
  fields("events", fleet.events);
  fields("cycles", fleet.cycles.cycles);
  fields("times", fleet.cycles.times);
  fields("departures", fleet.cycles.departures);
}

void visit_fields(Fields& fields, Mixing& mixing) {
  fields("takes_part", mixing.takes_part);
  fields("pools", mixing.pools);
  fields("nets", mixing.nets);
  fields("fleets", mixing.fleets);
  fields("periods", mixing.periods);
}

void visit_fields(Fields& fields, Combination& combination) {
  fields("weights", combination.weights);
  fields("tolerances", combination.tolerances);
  fields("spread", combination.spread);
  fields("skew", combination.skew);
}

void visit_fields(Fields& fields, Evidence& evidence) {
  fields("prior", evidence.prior);
  fields("errors", evidence.errors);
  fields("interval_losses", evidence.interval_losses);
  fields("width", evidence.width);
  fields("distances", evidence.distances);
  fields("excess", evidence.excess);
  fields("excess_squared", evidence.excess_squared);
  fields("skew", evidence.skew);
  fields("trials", evidence.trials);
  fields("by_squares", evidence.by_squares);
}

void visit_fields(Fields& fields, SeriesTarget& target) {
  fields("status", target.status, kStatuses);
  fields("falls_back", target.falls_back);
  fields("was_negative", target.was_negative);
  fields("own_scale", target.own_scale);
  fields("shared_scale", target.shared_scale);
  fields("held_out", target.held_out);
  fields("score", target.score);
  fields("effects", target.effects);
  fields("combination", target.combination);
  fields("intervals", target.intervals);
  if (fields.skips_private()) return;
  fields("evidence", target.evidence);
  fields("held_out_from", target.held_out_forecasts.first);
  fields("held_out_forecasts", target.held_out_forecasts.values);
}

void visit_fields(Fields& fields, SeriesInfo& series) {
  fields("calendar", series.calendar);
  fields("steps", series.steps);
  fields("absent", series.absent);
  fields("last", series.last);
  fields("targets", series.targets);
}

void visit_fields(Fields& fields, GroupModel& group) {
  fields("id", group.id);
  fields("fingerprint", group.fingerprint);
  fields("ensembles", group.ensembles);
  fields("table", group.table);
  fields("series", group.series);
}

void visit_fields(Fields& fields, Variant& variant) {
  fields("point", variant.point);
  fields("member", variant.untrained);
}

void visit_fields(Fields& fields, TrainedModel& model) {
  fields("runs", model.runs);
  fields("pooling", model.pooling, kPoolings);
  fields("variants", model.variants);
  fields("shared", model.shared);
  fields("mixing", model.mixing);
  fields("groups", model.groups);
}

namespace {

void write_metadata(const TrainedModel& model, TensorFile& file) {
  file.metadata = {
      {"schema", schema_to_json(model.schema).dump()},
      {"options", Json(model.options).dump(-1, ' ', false, Json::error_handler_t::replace)}};
}

/// A part of a merged model, which has as fields what a plain model has as metadata.
struct StoredPart {
  const TrainedModel* to_write = nullptr;
  TrainedModel read{};
};

void visit_fields(Fields& fields, StoredPart& part) {
  TensorFile own;
  if (!fields.reads()) write_metadata(*part.to_write, own);
  fields("schema", own.metadata["schema"]);
  fields("options", own.metadata["options"]);
  if (fields.reads()) {
    part.read.schema = schema_from_json(read_metadata(own, "schema"));
    read_metadata(own, "options").get_to(part.read.options);
  }
  visit_fields(fields, fields.reads() ? part.read : const_cast<TrainedModel&>(*part.to_write));
}

TrainedModel restore_parts(std::span<StoredPart> stored) {
  std::vector<TrainedModel> parts;
  std::vector<NamedModel> named;
  for (StoredPart& part : stored) {
    restore_model(part.read);
    if (part.read.groups.empty()) fail("it has a part with no nets");
    named.push_back({fmt::format("its part {}", named.size() + 1), &part.read});
  }
  check_mergeable(named);
  for (StoredPart& part : stored) parts.push_back(std::move(part.read));
  return model_of_parts(std::move(parts));
}

}  // namespace

TensorFile model_tensors(const TrainedModel& model) {
  TensorFile file;
  write_metadata(model.all_parts().front(), file);
  Fields fields(file, Fields::Mode::write);
  if (model.is_merged()) {
    std::vector<StoredPart> parts;
    for (const TrainedModel& part : model.parts) parts.push_back({&part});
    fields("parts", parts);
  } else {
    visit_fields(fields, const_cast<TrainedModel&>(model));  // It is only read.
  }
  return file;
}

Json read_metadata(TensorFile& file, const std::string& key) {
  check_json_limits(file.metadata[key]);
  Json json = Json::parse(file.metadata[key]);
  if (has_huge_real(json)) fail("its description is malformed");
  return json;
}

TrainedModel model_from_metadata(TensorFile& file) {
  const Json schema = read_metadata(file, "schema");
  // Features that are only counted have no bytes of their own but their scales.
  double bytes = 0;
  for (const auto& [name, tensor] : file.tensors) bytes += static_cast<double>(tensor.bytes.size());
  if (const Json& features = schema.at("features");
      features.is_number() && features.get<double>() * sizeof(Scale) > bytes)
    fail("it is too short for its features");
  TrainedModel model;
  model.schema = schema_from_json(schema);
  read_metadata(file, "options").get_to(model.options);
  return model;
}

TrainedModel model_from_tensors(TensorFile& file) {
  TrainedModel model = model_from_metadata(file);
  Fields fields(file, Fields::Mode::read);
  visit_fields(fields, model);
  std::vector<StoredPart> parts;
  fields("parts", parts);
  fields.check_all_read();
  if (!parts.empty()) return restore_parts(parts);
  restore_model(model);
  return model;
}

std::string pack_group(const GroupModel& group) {
  TensorFile file;
  Fields fields(file, Fields::Mode::write_all);
  visit_fields(fields, const_cast<GroupModel&>(group));
  return pack(file);
}

GroupModel unpack_group(std::string_view bytes, const TrainedModel& model, bool was_stored) {
  TensorFile file;
  unpack(bytes, file);
  Fields fields(file, Fields::Mode::read);
  GroupModel group;
  visit_fields(fields, group);
  if (was_stored || group.table) restore_group(model, group);
  return group;
}

}  // namespace shoal
