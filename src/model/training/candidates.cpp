#include "model/training/candidates.h"

#include <map>

#include "model/members/encog/encog_model.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

/// Whether the outputs of `arch` would mean what they did. An Encog network's are used as they are,
/// so they may serve as positions.
bool keeps_meaning(const TrainedModel& model, const Architecture& arch, Loss loss) {
  const Loss earlier = arch.heads.front().loss;
  return has_log_link(loss) == has_log_link(earlier) &&
         (model.encog || (loss == Loss::sharpe) == (earlier == Loss::sharpe));
}

void check_for_context(const TrainConfig& method) {
  const Optimizer optimizer = method.optim.optimizer;
  if (!is_update_rule(optimizer) && !is_population(optimizer)) {
    fail_usage(
        "--optimizer {} needs exact slopes, and as in Encog none pass through the network's "
        "context units; use rprop, adam or a population method",
        kOptimizers[optimizer]);
  }
  if (is_population(optimizer) && method.batch.value_or(0) > 0) {
    fail_usage(
        "with --optimizer {}, --batch draws rows at random, and the network's context units need "
        "them in order; give --batch 0",
        kOptimizers[optimizer]);
  }
  if (method.optim.bptt > 0)
    fail_usage(
        "as in Encog, no gradient goes back through the network's context units; leave out --bptt");
  if (method.optim.dropout > 0)
    fail_usage("--dropout is not for an Encog network with context units; use --weight-decay");
}

void suit_encog(const EgNetwork& network, const Architecture& arch, TrainConfig& method) {
  if (network.is_recurrent()) check_for_context(method);
  const Optimizer optimizer = method.optim.optimizer;
  for (std::size_t l = 0; l < arch.layers.size() && !is_population(optimizer); ++l) {
    if (!arch.layers[l].activation.has_derivative() && method.epochs != 0) {
      fail_usage(
          "the network's Activation{} has no slope for --optimizer {} to follow; use a population "
          "method, such as pgpe or pso",
          kEgActivations[network.layers[l + 1].activation], kOptimizers[optimizer]);
    }
  }
  using enum EgActivation;
  constexpr std::array kProbabilities{sigmoid, steepened_sigmoid, elliott, softmax};
  const EgActivation last = network.layers.back().activation;
  if (method.head.loss == Loss::cross_entropy && std::ranges::count(kProbabilities, last) == 0) {
    fail_usage(
        "--loss cross-entropy needs outputs from 0 to 1, which the network's Activation{} does not "
        "give",
        kEgActivations[last]);
  }
  if (std::ssize(arch.held) == arch.weights())
    fail("the network has no weight that may be trained; see its beginTraining and endTraining");
  constexpr float kEncogsFirstStep = 0.1F;
  if (optimizer == Optimizer::rprop) method.rate = method.rate.value_or(kEncogsFirstStep);
}

}  // namespace

Candidates::Candidates(const Settings& given, const Settings& settings, TrainedModel& model) {
  const std::vector<Variant> earlier = model.variants;
  const auto key_of = [](const Variant& variant) {
    return std::tuple(variant.options, format_net(variant.arch), variant.arch.heads.front().loss);
  };
  std::map<decltype(key_of({})), Index> known;
  for (Index i = 0; i < std::ssize(earlier); ++i) known.emplace(key_of(earlier[i]), i);

  const auto make = [&](const OptionValues& point, const Variant* layers_from) {
    TrainConfig method = settings.at(point).method(model);
    // The model's own layers hold, whatever the default has become since.
    if (layers_from != nullptr) {
      if (!point.contains("loss") && !keeps_meaning(model, layers_from->arch, method.head.loss))
        fail_usage(
            "--loss {} gives the outputs another meaning than they have in --init; train without "
            "it",
            kLosses[method.head.loss]);
      if (!model.encog) method.hidden = parse_net(format_net(layers_from->arch));
    }
    method.check_layers();
    Variant variant{point, model.encog
                               ? encog_architecture(*model.encog, method.head)
                               : architecture_for(model.schema, method.hidden, method.head)};
    if (model.encog) suit_encog(*model.encog, variant.arch, method);
    const auto [entry, fresh] = known.emplace(key_of(variant), std::ssize(model.variants));
    (fresh ? model.variants.emplace_back() : model.variants[entry->second]) = std::move(variant);
    return Candidate{entry->second, std::move(method)};
  };

  for (const OptionValues& point : settings.sweep_points()) {
    fresh_.push_back(
        make(point, earlier.empty() || point.contains("net") ? nullptr : earlier.data()));
  }
  for (const Variant& variant : earlier) {
    auto& candidates = continuing_.emplace_back();
    for (OptionValues point : given.sweep_points()) {
      if (point.contains("net"))
        fail_usage("--sweep net cannot be used with --init, which fixes the layers");
      if (point.contains("loss") &&
          !keeps_meaning(model, variant.arch, kLosses.parse(point["loss"].front())))
        fail_usage("--sweep loss={} gives the outputs another meaning than they have in --init",
                   point["loss"].front());
      for (const auto& option : variant.options) {
        if (!given.has(option.first)) point.insert(option);
      }
      candidates.push_back(make(point, &variant));
    }
  }
}

}  // namespace shoal
