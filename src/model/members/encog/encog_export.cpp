#include "model/members/encog/encog_export.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_member.h"
#include "model/members/encog/encog_softmax.h"

namespace shoal {
namespace {

std::optional<EgActivation> encog_name(Activation activation) {
  switch (activation) {
    case Activation::linear:
      return EgActivation::linear;
    case Activation::relu:
      return EgActivation::relu;
    case Activation::tanh:
      return EgActivation::tanh;
    case Activation::sigmoid:
      return EgActivation::sigmoid;
    default:
      return std::nullopt;
  }
}

void note_columns(const Schema& schema, std::vector<std::string>& obstacles) {
  const auto note = [&](std::string_view what, const auto& columns, const auto& holds) {
    std::vector<std::string> names;
    for (const auto& column : columns) {
      if (holds(column)) names.push_back(column.name);
    }
    if (!names.empty()) obstacles.push_back(fmt::format("{} {}", what, quote_some(names, 5)));
  };
  note("the categories of", schema.features,
       [](const Feature& f) { return f.kind == FeatureKind::category; });
  note("the recordings of", schema.features,
       [](const Feature& f) { return f.kind == FeatureKind::recording; });
  note("the transcripts of", schema.targets,
       [](const Target& t) { return t.alphabet.has_value(); });
  note("the dates of", schema.features,
       [](const Feature& f) { return f.kind == FeatureKind::date; });
  note("the filling of missing values in", schema.features,
       [](const Feature& f) { return f.kind == FeatureKind::number && f.missing > 0; });
  note("the --transform of", schema.features,
       [](const Feature& f) { return f.transform != Transform::none; });
  note("the --transform of", schema.targets,
       [](const Target& t) { return t.transform.value_or(Transform::none) != Transform::none; });
  note("beside other targets, the classes of", schema.targets,
       [&](const Target& t) { return t.outputs() > 1 && schema.targets.size() > 1; });
}

/// The layers of an architecture that was made here, with weights of zero.
EgNetwork empty_network(const Schema& schema, const Architecture& arch) {
  EgNetwork network{.layers = {{.units = arch.inputs()}}};
  for (const LayerConfig& layer : arch.layers) {
    EgLayer& from = network.layers.back();
    from.has_bias = true;
    from.bias = from.bias_after_reset = 1;
    const EgActivation activation = *encog_name(layer.activation.kind);
    network.layers.push_back(
        {.units = layer.outputs,
         .activation = activation,
         .parameters = std::vector<double>(activation == EgActivation::relu ? 2 : 0),
         .weights = std::vector<double>(layer.end() - layer.offset)});
  }
  if (schema.task == Task::classification) {
    network.layers.back().activation =
        schema.targets.front().outputs() > 1 ? EgActivation::softmax : EgActivation::sigmoid;
  }
  return network;
}

void unscale_outputs(std::span<const Scale> scales, EgLayer& layer) {
  const Index feeds = std::ssize(layer.weights) / layer.units;
  for (Index unit = 0; unit < layer.units; ++unit) {
    const auto row = std::span(layer.weights).subspan(unit * feeds, feeds);
    for (double& weight : row) weight *= scales[unit].spread;
    row.back() += scales[unit].center;
  }
}

}  // namespace

void check_fits_encog(const TrainedModel& model, const Architecture& arch) {
  if (encog_network_of(model) != nullptr) return;
  std::vector<std::string> obstacles;
  if (model.schema.clock) obstacles.emplace_back("a model of a series (--time)");
  if (model.runs > 1) obstacles.push_back(fmt::format("an ensemble of {}", model.runs));
  note_columns(model.schema, obstacles);
  for (const LayerConfig& layer : arch.layers) {
    const bool dense = layer.kind == LayerKind::dense;
    const auto words = dense ? fmt::format("the activation {} (use relu, tanh, sigmoid or linear)",
                                           layer.activation.name())
                       : layer.kind == LayerKind::recurrent
                           ? std::string("a recurrent layer")
                           : fmt::format("the layer {}", kLayerKinds[layer.kind]);
    if ((!dense || !encog_name(layer.activation.kind)) && std::ranges::count(obstacles, words) == 0)
      obstacles.push_back(words);
  }
  if (!arch.heads.empty() && has_log_link(arch.heads.front().loss))
    obstacles.push_back(
        fmt::format("the exponential output of --loss {}", kLosses[arch.heads.front().loss]));
  if (!obstacles.empty())
    fail("an EG file cannot hold {}; train without, or keep a .shoal file",
         fmt::join(obstacles, "; nor "));
}

void check_fits_encog(const TrainedModel& model) {
  if (model.variants.empty()) check_fits_encog(model, {});
  for (const Variant& variant : model.variants) check_fits_encog(model, variant.member().arch());
}

EgNetwork to_encog(const TrainedModel& model, const GroupModel& group) {
  if (const EgNetwork* own = encog_network_of(model)) return *own;
  if (!group.table) check_fits_encog(model, {});
  const Schema& schema = model.schema;
  const Scaling& scaling = group.table->scaling;
  check_fits_encog(model, group.member().arch());
  const PlainNets nets = group.member().plain_nets();
  if (std::ranges::any_of(scaling.baseline, [](double x) { return std::isnan(x); }))
    fail("an EG file cannot hold a target with no answer, as {} had no value of one to train on",
         schema.by.empty() ? "the net" : quote(group.id));
  EgNetwork network =
      with_weights(empty_network(schema, nets.arch), nets.arch, nets.weights, scaling.inputs);
  EgLayer& last = network.layers.back();
  if (last.activation == EgActivation::linear) unscale_outputs(scaling.targets, last);
  if (last.activation == EgActivation::softmax) suit_encogs_softmax(network, scaling.inputs);
  return network;
}

}  // namespace shoal
