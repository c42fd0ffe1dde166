#include "model/members/encog/encog_softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/append.h"
#include "base/random.h"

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
      const Combination& b = leaders_[std::min(2 * pair + 1, std::ssize(leaders_) - 1)];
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

}  // namespace

void suit_encogs_softmax(EgNetwork& network, std::span<const Scale> inputs) {
  centre_logits(network.layers.back());
  if (!may_tie(network, inputs)) return;
  Tournament tournament(network.layers.back());
  while (!tournament.is_over())
    network.layers.insert(network.layers.end() - 1, tournament.play_round());
  network.layers.back().weights = tournament.standings();
}

}  // namespace shoal
