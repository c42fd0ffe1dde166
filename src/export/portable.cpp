#include "export/portable.h"

#include <cmath>

#include "base/append.h"
#include "model/encog_model.h"

namespace shoal {
namespace {

void check_portable(const Fleet& fleet, const Plan& plan, Index members) {
  if (fleet.schema.recording && fleet.schema.recording->sound) {
    fail(
        "an exported model cannot hold the audio front end that turns sound into frames; train on "
        ".npy matrices of frames that your application can compute, or keep the .shoal file");
  }
  if (plan.labels_steps() && members > 1) {
    fail(
        "an ensemble with --task ctc chooses among its members' transcripts, which an exported "
        "model cannot; train without --ensemble");
  }
  if (fleet.has_context())
    fail("Encog's context units cannot be exported; keep the .eg file, or train with --net rnn:N");
  for (const LayerPlan& layer : plan.layers) {
    if (layer.activation.kind == Activation::winners)
      fail("Encog's competitive activation cannot be exported; keep the .eg file");
  }
}

void lift_first_sums(const EgNetwork& network, Portable& model) {
  const EgLayer& from = network.layers[0];
  std::vector<double> biases;
  for (std::span row = network.layers[1].weights; !row.empty(); row = row.subspan(from.feeds())) {
    append(model.first_sums, row.first(from.units));
    biases.push_back(from.has_bias ? row[from.units] * from.bias : 0);
  }
  append(model.first_sums, biases);

  std::vector<LayerPlan>& layers = model.plan.layers;
  const Index lifted = layers.front().end();
  model.weights = encog_weights(network);
  model.weights.erase(model.weights.begin(), model.weights.begin() + lifted);
  for (LayerPlan& layer : std::span(layers).subspan(1)) layer.offset -= lifted;
  layers.front().kind = LayerKind::dropout;
  layers.front().inputs = layers.front().outputs;
}

}  // namespace

Portable::Portable(const Fleet& fleet, const Entry& entry)
    : schema(fleet.schema),
      inlets(fleet),
      scales(entry.scaling.inputs),
      plan(fleet.plan(entry)),
      members(std::ssize(entry.weights) / plan.weights()),
      weights(entry.weights) {
  check_portable(fleet, plan, members);
  if (fleet.encog) lift_first_sums(*fleet.encog, *this);
  Index answer = 0;
  for (Index t = 0; t < plan.targets(); answer += schema.targets[t++].answers()) {
    const Loss loss = plan.heads[t].loss;
    Outlet& outlet = outlets.emplace_back(
        Outlet{kAsIs, has_log_link(loss), {}, !std::isnan(entry.scaling.baseline[answer])});
    if (loss == Loss::sharpe || !outlet.trained) continue;
    outlet.scale = entry.scaling.targets[t];
    outlet.warp = {schema.targets[t].transform.value_or(Transform::none)};
  }
}

}  // namespace shoal
