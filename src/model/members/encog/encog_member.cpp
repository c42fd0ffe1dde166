#include "model/members/encog/encog_member.h"

#include <algorithm>

#include "base/append.h"
#include "io/encog/eg_file.h"
#include "model/members/encog/encog_device.h"
#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_precision.h"
#include "model/members/encog/encog_stepper.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

[[maybe_unused]] const bool kEncogIsRegistered = register_member<EncogMember>();

void check_for_context(const TrainConfig& config) {
  const Optimizer optimizer = config.optim.optimizer;
  if (!is_update_rule(optimizer) && !is_population(optimizer)) {
    fail_usage(
        "--optimizer {} needs exact gradients, and as in Encog none pass through the network's "
        "context units; use rprop, adam or a population method",
        kOptimizers[optimizer]);
  }
  if (is_population(optimizer) && config.batch.value_or(0) > 0) {
    fail_usage(
        "with --optimizer {}, --batch draws rows at random, and the network's context units need "
        "them in order; give --batch 0",
        kOptimizers[optimizer]);
  }
  if (config.optim.bptt > 0)
    fail_usage(
        "as in Encog, no gradient goes back through the network's context units; leave out --bptt");
  if (config.optim.dropout > 0)
    fail_usage("--dropout is not for an Encog network with context units; use --weight-decay");
}

void suit_encog(const EgNetwork& network, const Architecture& arch, TrainConfig& config) {
  if (network.is_recurrent()) check_for_context(config);
  const Optimizer optimizer = config.optim.optimizer;
  for (std::size_t l = 0; l < arch.layers.size() && !is_population(optimizer); ++l) {
    if (!arch.layers[l].activation.has_derivative() && config.epochs != 0) {
      fail_usage(
          "the network's Activation{} has no derivative for --optimizer {} to follow; use a "
          "population "
          "method, such as pgpe or pso",
          kEgActivations[network.layers[l + 1].activation], kOptimizers[optimizer]);
    }
  }
  using enum EgActivation;
  constexpr std::array kProbabilities{sigmoid, steepened_sigmoid, elliott, softmax};
  const EgActivation last = network.layers.back().activation;
  if (config.head.loss == Loss::cross_entropy && std::ranges::count(kProbabilities, last) == 0) {
    fail_usage(
        "--loss cross-entropy needs outputs from 0 to 1, which the network's Activation{} does not "
        "give",
        kEgActivations[last]);
  }
  if (std::ssize(arch.held) == arch.weights())
    fail("the network has no weight that may be trained; see its beginTraining and endTraining");
  constexpr float kEncogsFirstStep = 0.1F;
  if (optimizer == Optimizer::rprop) config.rate = config.rate.value_or(kEncogsFirstStep);
}

/// Whether some context unit gets an input, which must then be as it is.
bool copies_inputs(const EgNetwork& network) {
  for (Index l = 0; l < std::ssize(network.layers); ++l) {
    if (const EgRun run = network.copied(l);
        run.count > 0 && run.first + run.count > network.start(0))
      return true;
  }
  return false;
}

/// It starts from the context that the network was saved with, and goes back to that.
class EncogRowStepper final : public RowStepper {
 public:
  explicit EncogRowStepper(const EgNetwork& network) : stepper_(network) {}

  std::span<const float> step(std::span<const double> values, bool /*is_first*/) override {
    return stepper_.step(values);
  }
  std::vector<float> state() override { return stepper_.state(); }
  void set_state(std::span<const float> state) override { stepper_.set_state(state); }
  void reset() override { stepper_.set_state(saved_); }

 private:
  EncogStepper stepper_;
  std::vector<float> saved_ = stepper_.state();
};

}  // namespace

EncogMember::EncogMember(EgNetwork network)
    : network_(std::make_shared<const EgNetwork>(std::move(network))) {
  set_arch(encog_architecture(*network_));
}

void EncogMember::update_network(const Scaling& scaling) {
  network_ =
      std::make_shared<const EgNetwork>(with_weights(*network_, arch(), weights, scaling.inputs));
}

void EncogMember::visit(Fields& fields) {
  NetMember::visit(fields);
  std::string text = network_ ? format_eg(*network_) : "";
  fields("network", text);
  if (fields.reads())
    network_ = std::make_shared<const EgNetwork>(parse_eg(text, "its Encog network"));
}

TableMember::Traits EncogMember::traits() const {
  // rprop is Encog's own default. Its networks are small and unscaled, which suits adam badly.
  return {network_->is_recurrent(), true, encog_threshold(*network_), Optimizer::rprop};
}

MemberSummary EncogMember::summary() const {
  MemberSummary own = NetMember::summary();
  Architecture without_context{arch().layers, {}};
  without_context.layers.front().inputs = network_->layers.front().units;
  own.shape = format_shape(without_context);
  return own;
}

std::vector<std::string> EncogMember::warnings() const {
  for (const EgLayer& layer : std::span(network_->layers).first(network_->layers.size() - 1)) {
    if (layer.has_bias && layer.bias != layer.bias_after_reset) {
      return {fmt::format(
          "a bias unit of the network is {:g} in `output` but {:g} in `biasActivation`. The first "
          "holds, as in Encog until it resets the network, which it does to measure an error",
          layer.bias, layer.bias_after_reset)};
    }
  }
  return {};
}

void EncogMember::configure(const Schema& /*schema*/, TrainConfig& config, bool /*keeps_layers*/) {
  config.check_layers();
  set_arch(encog_architecture(*network_, config.head));
  suit_encog(*network_, arch(), config);
}

void EncogMember::restore(const Schema& schema, const TableMember* /*like*/) {
  const std::vector<EgLayer>& layers = network_->layers;
  if (!schema.by_position || !schema.by.empty() || schema.task != Task::regression ||
      schema.clock || runs.size() > 1 || loss() == Loss::ctc ||
      layers.front().units != schema.dense_inputs() ||
      layers.front().units != std::ssize(schema.features) ||
      layers.back().units != std::ssize(schema.targets))
    fail("its Encog network does not suit its schema");
  set_arch(encog_architecture(*network_, {loss()}));
}

void EncogMember::rescale(const Encoder& encoder, Scaling& scaling) {
  const LayerConfig& first = arch().layers.front();
  const auto held = std::ranges::lower_bound(arch().held, first.bias_offset());
  const bool centres = held == arch().held.end() || *held >= first.end();
  const Index inputs = network_->layers.front().units;
  scaling.inputs = copies_inputs(*network_) ? std::vector(inputs, kAsIs)
                                            : encog_training_scales(encoder, inputs, centres);
  weights = encog_weights(*network_, scaling.inputs);
}

void EncogMember::fit(TaskContext& context, const TableFit& task) {
  FitTask net = net_task(task);
  // Such a network is usually replaced in place. A penalty is meant to raise the loss.
  net.never_worsens = net.optim.weight_decay == 0 && net.optim.dropout == 0;
  std::vector<bool> live = task.live_inputs;
  live.resize(arch().inputs(), true);  // The context units follow.
  net.live_inputs = &live;
  std::optional<EncogDevice> serial;
  if (network_->is_recurrent()) serial.emplace(*network_, context.pool);
  net.saves_within_epochs = !serial;
  fit_runs(context, task, net, serial ? &*serial : nullptr);
  if (is_trained()) update_network(task.scaling);
}

void EncogMember::predict(const TableRowsToAnswer& task, std::span<float> outputs) const {
  if (!network_->is_recurrent()) {
    if (task.encoded) return NetMember::predict(task, outputs);
    return evaluate_encog(task.device, *network_, arch(), encog_weights(*network_), task.encoder,
                          task.rows, outputs);
  }
  // As in Encog, an error is measured from a reset.
  EncogStepper stepper(*network_);
  if (task.is_scored) stepper.reset();
  std::vector<double> values(stepper.inputs());
  for (std::size_t i = 0; i < task.rows.size(); ++i) {
    task.encoder.read_inputs(task.rows[i], values);
    std::size_t place = i;
    for (const float output : stepper.step(values))
      outputs[std::exchange(place, place + task.rows.size())] = output;
  }
}

std::unique_ptr<RowStepper> EncogMember::stepper(const Schema& /*schema*/,
                                                 const Scaling& /*scaling*/) const {
  return std::make_unique<EncogRowStepper>(*network_);
}

PlainNets EncogMember::plain_nets() const {
  if (network_->is_recurrent())
    fail("Encog's context units cannot be exported; keep the .eg file, or train with --net rnn:N");
  for (const LayerConfig& layer : arch().layers) {
    if (layer.activation.kind == Activation::winners)
      fail("Encog's competitive activation cannot be exported; keep the .eg file");
  }
  PlainNets nets{{{arch(), encog_weights(*network_)}}};
  PlainNets::Part& net = nets.parts.front();
  const EgLayer& from = network_->layers[0];
  std::vector<double> biases;
  for (std::span row = network_->layers[1].weights; !row.empty(); row = row.subspan(from.feeds())) {
    append(nets.first_sums, row.first(from.units));
    biases.push_back(from.has_bias ? row[from.units] * from.bias : 0);
  }
  append(nets.first_sums, biases);
  std::vector<LayerConfig>& layers = net.arch.layers;
  const Index lifted = layers.front().end();
  net.weights.erase(net.weights.begin(), net.weights.begin() + lifted);
  for (LayerConfig& layer : std::span(layers).subspan(1)) layer.offset -= lifted;
  layers.front().kind = LayerKind::dropout;
  layers.front().inputs = layers.front().outputs;
  return nets;
}

TrainedModel model_from_encog(EgNetwork network) {
  Schema schema =
      positional_schema(network.layers.front().units, network.layers.back().units, false);
  const auto member = std::make_shared<EncogMember>(std::move(network));
  member->weights = encog_weights(member->network());
  return positional_model(std::move(schema), member);
}

const EgNetwork* encog_network_of(const TrainedModel& model) {
  const auto* member = dynamic_cast<const EncogMember*>(model.first_table_member());
  return member != nullptr ? &member->network() : nullptr;
}

}  // namespace shoal
