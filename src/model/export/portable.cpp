#include "model/export/portable.h"

#include "base/append.h"
#include "model/members/encog/encog_model.h"

namespace shoal {
namespace {

void check_portable(const TrainedModel& model, const Architecture& arch, Index members) {
  if (model.schema.recording && model.schema.recording->sound) {
    fail(
        "an exported model cannot hold the audio front end that turns sound into frames; train on "
        ".npy matrices of frames that your application can compute, or keep the .shoal file");
  }
  if (arch.labels_steps() && members > 1) {
    fail(
        "an ensemble with --task ctc chooses among its members' transcripts, which an exported "
        "model cannot; train without --ensemble");
  }
  if (model.has_context())
    fail("Encog's context units cannot be exported; keep the .eg file, or train with --net rnn:N");
  for (const LayerConfig& layer : arch.layers) {
    if (layer.activation.kind == Activation::winners)
      fail("Encog's competitive activation cannot be exported; keep the .eg file");
  }
}

void lift_first_sums(const EgNetwork& network, Portable& portable) {
  const EgLayer& from = network.layers[0];
  std::vector<double> biases;
  for (std::span row = network.layers[1].weights; !row.empty(); row = row.subspan(from.feeds())) {
    append(portable.first_sums, row.first(from.units));
    biases.push_back(from.has_bias ? row[from.units] * from.bias : 0);
  }
  append(portable.first_sums, biases);

  std::vector<LayerConfig>& layers = portable.arch.layers;
  const Index lifted = layers.front().end();
  portable.weights = encog_weights(network);
  portable.weights.erase(portable.weights.begin(), portable.weights.begin() + lifted);
  for (LayerConfig& layer : std::span(layers).subspan(1)) layer.offset -= lifted;
  layers.front().kind = LayerKind::dropout;
  layers.front().inputs = layers.front().outputs;
}

}  // namespace

Portable::Portable(const TrainedModel& model, const Entry& entry)
    : schema(model.schema),
      input_columns(model.schema, model.options),
      scales(entry.scaling.inputs),
      arch(model.arch(entry)),
      members(std::ssize(entry.weights) / arch.weights()),
      weights(entry.weights) {
  check_portable(model, arch, members);
  if (model.encog) lift_first_sums(*model.encog, *this);
  Index answer = 0;
  for (Index t = 0; t < arch.targets(); answer += schema.targets[t++].answers())
    decoders.emplace_back(schema, arch, entry.scaling, t, answer);
}

}  // namespace shoal
