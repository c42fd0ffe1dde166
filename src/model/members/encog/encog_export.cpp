#include "model/members/encog/encog_export.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>

#include "base/append.h"
#include "base/random.h"
#include "data/table/column_values.h"
#include "model/members/encog/encog_layers.h"
#include "model/members/encog/encog_member.h"

namespace shoal {
namespace {

/// Weights on a layer's units, and last on its bias.
using Combination = std::vector<double>;

void centre_logits(EgLayer& layer) {
  const Index feeds = std::ssize(layer.weights) / layer.units;
  for (Index i = 0; i < feeds; ++i) {
    double mean = 0;
    for (Index unit = 0; unit < layer.units; ++unit)
      mean += layer.weights[unit * feeds + i] / static_cast<double>(layer.units);
    for (Index unit = 0; unit < layer.units; ++unit) layer.weights[unit * feeds + i] -= mean;
  }
}

std::vector<double> logits_of(const EgNetwork& network, std::vector<double> values) {
  for (const EgLayer& layer : std::span(network.layers).subspan(1)) {
    values.push_back(1);
    std::vector<double> next(layer.units);
    for (Index unit = 0; unit < layer.units; ++unit) {
      const double sum = std::inner_product(values.begin(), values.end(),
                                            layer.weights.begin() + unit * std::ssize(values), 0.0);
      next[unit] = layer.activation == EgActivation::relu      ? std::max(0.0, sum)
                   : layer.activation == EgActivation::tanh    ? std::tanh(sum)
                   : layer.activation == EgActivation::sigmoid ? 1 / (1 + std::exp(-sum))
                                                               : sum;
    }
    values = std::move(next);
  }
  return values;
}

/// Tries inputs twice as wide as usual, for a runner-up that comes near the cap.
bool may_tie(const EgNetwork& network, std::span<const Scale> scales) {
  constexpr int kTrials = 256;
  constexpr double kSafeLogit = 25;
  RandomStream random(0, Draw::search);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> inputs;
    for (const Scale scale : scales)
      inputs.push_back(scale.center + 2 * scale.spread * random.normal());
    if (std::ranges::count_if(logits_of(network, std::move(inputs)),
                              [](double logit) { return logit > kSafeLogit; }) > 1)
      return true;
  }
  return false;
}

Combination add_times(Combination a, double factor, const Combination& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

/// A knock-out among the logits, a ReLU layer for each round.
class Tournament {
 public:
  explicit Tournament(const EgLayer& logits) {
    const Index feeds = std::ssize(logits.weights) / logits.units;
    for (auto row = logits.weights.begin(); row != logits.weights.end(); row += feeds)
      leaders_.emplace_back(row, row + feeds);
    gaps_.assign(logits.units, Combination(feeds));
  }

  [[nodiscard]] bool is_over() const { return leaders_.size() == 1; }

  /// Its units are the gaps so far, and for each pair of groups: how far either leader is behind
  /// the other, and the first leader's positive and negative parts.
  EgLayer play_round() {
    const Index classes = std::ssize(gaps_);
    const Index pairs = ceil_div(std::ssize(leaders_), 2);
    EgLayer layer{.units = classes + 4 * pairs,
                  .activation = EgActivation::relu,
                  .parameters = {0, 0},
                  .has_bias = true,
                  .bias = 1,
                  .bias_after_reset = 1};
    for (Index i = 0; i < classes; ++i) {
      append(layer.weights, std::exchange(gaps_[i], Combination(layer.feeds())));
      gaps_[i][i] = gaps_[i][classes + 4 * (i / group_ / 2) + i / group_ % 2] = 1;
    }
    std::vector winners(pairs, Combination(layer.feeds()));
    for (Index pair = 0; pair < pairs; ++pair) {
      const Combination& a = leaders_[2 * pair];
      const Combination& b = leaders_[std::min<Index>(2 * pair + 1, std::ssize(leaders_) - 1)];
      for (const Combination& row :
           {add_times(b, -1, a), add_times(a, -1, b), a, add_times(a, -2, a)})
        append(layer.weights, row);
      std::ranges::copy(std::array{1, 0, 1, -1}, winners[pair].begin() + classes + 4 * pair);
    }
    leaders_ = std::move(winners);
    group_ *= 2;
    return layer;
  }

  /// The weights that give each logit minus the largest.
  [[nodiscard]] std::vector<double> standings() const {
    std::vector<double> weights;
    for (const Combination& gap : gaps_) append(weights, add_times(gap, -2, gap));
    return weights;
  }

 private:
  Index group_ = 1;                   ///< Classes in each group.
  std::vector<Combination> leaders_;  ///< Each group's largest logit.
  std::vector<Combination> gaps_;     ///< How far each class is behind its group's leader.
};

/// Encog's softmax does not subtract the largest logit: it ties all above 46, and fails if all are
/// far below zero. This changes `network`, whose layers all have biases and whose inputs are
/// usually of those scales, so that Encog's softmax of it is the true one.
///
/// It centres the logits. Where two of them could still be large, it adds ReLU layers that subtract
/// the largest.
void suit_encogs_softmax(EgNetwork& network, std::span<const Scale> inputs) {
  centre_logits(network.layers.back());
  if (!may_tie(network, inputs)) return;
  Tournament tournament(network.layers.back());
  while (!tournament.is_over())
    network.layers.insert(network.layers.end() - 1, tournament.play_round());
  network.layers.back().weights = tournament.standings();
}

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
  if (model.is_blend()) {
    fail(
        "an EG file holds one plain net, and this model is the default blend of several; train "
        "with --net 64,64{}",
        obstacles.empty()
            ? " for one that fits"
            : fmt::format(". It also cannot hold {}", fmt::join(obstacles, "; nor ")));
  }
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
  const PlainNets::Part nets = group.member().plain_nets().parts.front();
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
