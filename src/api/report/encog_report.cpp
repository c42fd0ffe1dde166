#include "api/report/encog_report.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/text_table.h"
#include "base/encoding.h"
#include "model/members/encog/encog_member.h"

namespace shoal {
namespace {

Index disabled_connections(const EgNetwork& network, const EgLayer& layer) {
  return std::ranges::count_if(
      layer.weights, [&](double weight) { return std::abs(weight) < network.connection_limit; });
}

std::vector<std::string> output_names(const Schema& schema) {
  std::vector<std::string> names;
  for (const Target& target : schema.targets) {
    if (target.classes.empty()) {
      names.push_back(target.name);
      continue;
    }
    for (const std::string& label : std::span(target.classes).last(target.outputs()))
      names.push_back(probability_name(schema, target, label));
  }
  return names;
}

}  // namespace

std::string encog_text(const TrainedModel& model) {
  if (encog_network_of(model) == nullptr) return "";
  const EgNetwork& network = *encog_network_of(model);
  TextTable table("lrl");
  for (const EgLayer& layer : network.layers) {
    const bool input = &layer == network.layers.data();
    std::vector<std::string> facts;
    if (layer.has_bias) facts.push_back(fmt::format("a bias unit of {:g}", layer.bias));
    if (layer.contexts() > 0) facts.push_back(count_of(layer.contexts(), "context unit"));
    if (const Index count = disabled_connections(network, layer); count > 0)
      facts.push_back(count_of(count, "disabled connection"));
    if (!input && !layer.trains) facts.emplace_back("not to be trained");
    std::string name(input ? "inputs" : kEgActivations[layer.activation]);
    if (!input && !layer.parameters.empty())
      name += fmt::format(" ({:g})", fmt::join(layer.parameters, ", "));
    table.add({"", std::to_string(layer.units), name, fmt::format("{}", fmt::join(facts, ", "))});
  }
  std::string text = "An Encog network\n" + table.str();
  if (network.is_recurrent()) {
    const bool saved = std::ranges::any_of(network.layers, [](const EgLayer& layer) {
      return std::ranges::count(layer.context, 0.0) < layer.contexts();
    });
    text += fmt::format(
        "  It takes rows in order, from {}.\n",
        saved ? "its saved context to predict and from an empty one to score" : "an empty context");
  }
  for (const auto& [key, value] : network.properties)
    text += fmt::format("  {}={}\n", printable(key), printable(value));
  return text + '\n';
}

std::string imported_encog_text(const TrainedModel& model) {
  if (encog_network_of(model) == nullptr || !model.groups.front().is_imported()) return "";
  return fmt::format("{}Its shape is {}, and it takes its inputs by position, as they are.\n",
                     encog_text(model), model.groups.front().member().summary().shape);
}

void add_encog_json(const TrainedModel& model, Json& object) {
  if (encog_network_of(model) == nullptr) return;
  const EgNetwork& network = *encog_network_of(model);
  Json json{{"layers", Json::array()}, {"properties", Json::object()}};
  for (const EgLayer& layer : network.layers) {
    json["layers"].push_back({{"units", layer.units},
                              {"activation", kEgActivations[layer.activation]},
                              {"parameters", layer.parameters},
                              {"bias", layer.has_bias ? Json(layer.bias) : Json()},
                              {"context", layer.context},
                              {"disabled_connections", disabled_connections(network, layer)}});
  }
  // An EG file does not name its encoding, so the bytes of a property are kept as they are.
  const auto shown = [](const std::string& bytes) {
    return is_utf8(bytes) ? canonical(bytes) : printable(bytes);
  };
  for (const auto& [key, value] : network.properties) json["properties"][shown(key)] = shown(value);
  object["encog"] = std::move(json);
}

std::string eg_layout_text(const Schema& schema) {
  constexpr Index kMostNamed = 200;
  return fmt::format("Inputs, in order: {}\nOutputs, in order: {}\n",
                     quote_some(names_of(schema.features), kMostNamed),
                     quote_some(output_names(schema), kMostNamed));
}

Json eg_layout_json(const Schema& schema) {
  return {{"inputs", names_of(schema.features)}, {"outputs", output_names(schema)}};
}

std::string saved_text(std::span<const std::string> files) {
  if (files.empty()) return "";
  if (files.size() == 1) return fmt::format("Saved {}\n", printable(files.front()));
  return fmt::format("Saved {} files, one for each id, such as {}\n", files.size(),
                     printable(files.front()));
}

}  // namespace shoal
