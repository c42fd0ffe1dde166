// Describes a model's nets, and all that surrounds them, for another framework to rebuild.

#include <nlohmann/json.hpp>

#include "api/weights.h"
#include "data/table/table_encoding.h"
#include "model/file/schema_json.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

constexpr Names<Reach, 3> kReaches{"reach", {"row", "series", "sequence"}};
constexpr Names<FeatureStep::Kind, 7> kFeatureSteps{
    "step", {"log", "log1p", "difference", "value", "wave", "missing_flag", "one_hot"}};

/// JSON has no infinity, so an open end is null.
Json bounds_json(const Bounds& bounds) {
  return Json::array({bounds.low, bounds.high});
}

Json layer_json(const LayerConfig& layer, bool reads_steps) {
  Json json{{"kind", kLayerKinds[layer.kind]},
            {"inputs", layer.inputs},
            {"outputs", layer.outputs},
            {"activation", layer.activation.name()}};
  if (layer.kind == LayerKind::dropout) json["share"] = layer.share;
  if (layer.kind == LayerKind::recurrent) {
    const Cell cell = layer.cell.kind;
    json["kind"] = kCells[cell == Cell::relu_rnn ? Cell::rnn : cell];
    json["relu"] = cell == Cell::relu_rnn;
    json["units"] = layer.cell.units;
    json["directions"] = layer.directions;
  } else if (has_window(layer.kind)) {
    std::vector slides{reads_steps ? layer.along : layer.scan.across};
    if (layer.scan.in.axes == 2) slides.insert(slides.begin(), layer.scan.down);
    for (const Slide& slide : slides) {
      json["size"].push_back(slide.taps);
      json["stride"].push_back(slide.stride);
      json["dilation"].push_back(slide.dilation);
      json["before"].push_back(slide.before);
      json["after"].push_back(slide.after);
    }
  } else {
    return json;
  }
  json["in_shape"] = sizes_of(layer.scan.in);
  json["out_shape"] = sizes_of(layer.scan.out);
  json["channels_last"] = layer.scan.in.channels_last;
  return json;
}

Json part_json(const Portable::Part& part) {
  Json json{{"nets", part.nets()}, {"share", part.share}, {"adds_first", part.adds_first}};
  for (const LayerConfig& layer : part.arch.layers)
    json["layers"].push_back(layer_json(layer, part.arch.reads_steps()));
  for (const TargetDecoder& decoder : part.decoders) {
    json["decoders"].push_back({{"trained", decoder.trained},
                                {"exponential", decoder.exponential},
                                {"center", decoder.scale.center},
                                {"spread", decoder.scale.spread},
                                {"bounds", bounds_json(decoder.bounds)},
                                {"transform", kTransforms[decoder.transform.transform]}});
  }
  return json;
}

/// Adds the dense inputs that are made of it to `dense`.
Json number_json(const Portable& model, Index place, Json& dense) {
  const InputColumns& columns = model.input_columns;
  const InputColumns::Number& number = columns.numbers[place];
  Json steps = Json::array();
  for (const FeatureStep& step : number.steps) {
    if (step.replaces_value()) {
      steps.push_back(kFeatureSteps[step.kind]);
      continue;
    }
    const Index input = step.first_input;
    dense[input] = {{"number", place},
                    {"kind", kFeatureSteps[step.kind]},
                    {"period", step.period},
                    {"quarter_turns", step.quarter_turns},
                    {"bounds", bounds_json(model.bounds.empty() ? Bounds() : model.bounds[input])},
                    {"center", model.scales[input].center},
                    {"spread", model.scales[input].spread}};
  }
  std::vector<double> missing = number.is_date ? std::vector<double>() : columns.sentinels;
  for (const InputColumns::DateMark& mark : columns.date_marks) {
    if (mark.number == place) missing.push_back(mark.day);
  }
  return {{"name", number.name}, {"date", number.is_date}, {"missing", missing}, {"steps", steps}};
}

void add_inputs_json(const Portable& model, Json& json) {
  for (const char* list : {"numbers", "categories", "dense", "means", "ramps"})
    json[list] = Json::array();
  for (Index place = 0; place < std::ssize(model.input_columns.numbers); ++place)
    json["numbers"].push_back(number_json(model, place, json["dense"]));
  for (const InputColumns::Category& category : model.input_columns.categories) {
    json["categories"].push_back({{"name", category.name},
                                  {"levels", nlohmann::json(category.spellings)},
                                  {"inputs", category.step.inputs}});
  }
  if (model.compresses) json["linear_within"] = TableEncoding::kLinearWithin;
  for (const Portable::Means& means : model.means) {
    json["means"].push_back({{"source", means.source},
                             {"width", model.mean_width},
                             {"keys", means.keys},
                             {"rows", means.rows}});
  }
  for (const Portable::Ramp& ramp : model.ramps) {
    json["ramps"].push_back({{"source", ramp.source},
                             {"start", ramp.start},
                             {"width", ramp.width},
                             {"bounds", bounds_json({ramp.low, ramp.high})}});
  }
}

}  // namespace

std::string describe_weights(const Portable& model) {
  const Schema& schema = model.schema;
  const Volume row = schema.volume();
  Json json{{"reach", kReaches[model.arch().reach]},
            {"by_position", schema.by_position},
            {"lags", model.lags()},
            {"shape", model.compresses ? std::vector{model.inputs} : sizes_of(row)},
            {"channels_last", row.channels_last},
            {"features", names_of(schema.features)}};
  add_inputs_json(model, json);
  for (const Target& target : schema.targets)
    json["targets"].push_back({{"name", target.name}, {"classes", target.classes}});
  for (const Portable::Part& part : model.parts) json["parts"].push_back(part_json(part));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace shoal
