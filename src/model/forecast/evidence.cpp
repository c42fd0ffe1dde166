#include "model/forecast/evidence.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace shoal {
namespace {

constexpr int kQuarters = 4;
/// Of each weighting that has a baseline, against all those of nets alone.
constexpr double kBaselineOdds = 0.005;
/// A smaller weight would cost more time than it is worth.
constexpr double kLeastWeight = 0.05;
/// Series share their surprises, so a fleet's intervals are worth no more trials than this.
constexpr double kMostFleetTrials = 20;

/// The nets in all shares of quarters, each baseline alone, and each baseline with half of one kind
/// of net.
const std::vector<SourceValues>& weightings() {
  static const std::vector<SourceValues> kAll = [] {
    std::vector<SourceValues> all;
    for (int own = 0; own <= kQuarters; ++own) {
      for (int shared = 0; own + shared <= kQuarters; ++shared)
        all.push_back({1.0 * (kQuarters - own - shared) / kQuarters, 1.0 * own / kQuarters,
                       1.0 * shared / kQuarters});
    }
    for (int baseline = kFirstBaseline; baseline < kSources; ++baseline) {
      all.emplace_back()[baseline] = 1;
      for (int net = 0; net < kFirstBaseline; ++net) {
        all.emplace_back()[baseline] = 0.5;
        all.back()[net] = 0.5;
      }
    }
    return all;
  }();
  return kAll;
}

/// The factors run from 1/64 to 8, in steps of 6%.
constexpr Index kFactors = 109;
double log_factor(Index place) {
  return std::numbers::ln2 * (static_cast<double>(place) / 12 - 6);
}

void add_to(std::vector<double>& sums, std::span<const double> terms, double factor = 1) {
  sums.resize(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) sums[i] += factor * terms[i];
}

void make_shares(std::span<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
}

/// Of errors with Laplace's distribution or the normal one, of unknown size.
std::vector<double> likelihoods(const Evidence& evidence) {
  double least = HUGE_VAL;
  for (std::size_t i = 0; i < evidence.errors.size(); ++i) {
    if (evidence.prior[i] > 0) least = std::min(least, evidence.errors[i]);
  }
  const double power = evidence.by_squares ? evidence.trials / 2 : evidence.trials;
  std::vector<double> all;
  for (const double error : evidence.errors)
    all.push_back(error > least ? std::pow(least / error, power) : 1);
  return all;
}

/// How likely each weighting is to be a series' best. `odds` multiply its prior, unless empty.
std::vector<double> chances_of(const Evidence& own, std::span<const double> odds) {
  std::vector<double> chances = likelihoods(own);
  for (std::size_t i = 0; i < chances.size(); ++i)
    chances[i] *= own.prior[i] * (odds.empty() ? 1 : odds[i]) + (own.prior[i] > 0 ? 1e-300 : 0);
  make_shares(chances);
  return chances;
}

/// If those odds would leave these series worse off than a baseline does, beyond what chance could
/// give, it takes the odds from every weighting that is.
void rule_out_worse(std::span<const Evidence* const> all, std::vector<double>& odds) {
  // Differences of errors, in units that make them logarithms of a ratio of likelihoods.
  std::vector<double> losses(weightings().size());
  double combined = 0;
  for (const Evidence* own : all) {
    const std::vector<double> chances = chances_of(*own, odds);
    const double error =
        std::inner_product(chances.begin(), chances.end(), own->errors.begin(), 0.0);
    const double usual = std::accumulate(own->errors.begin(), own->errors.end(), 0.0) /
                         static_cast<double>(losses.size());
    if (!(usual > 0)) continue;
    const double factor = own->trials / (own->by_squares ? 2 : 1) / std::max(usual, error);
    add_to(losses, own->errors, factor);
    combined += factor * error;
  }
  double best = HUGE_VAL;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    if (all.front()->prior[i] > 0 &&
        std::ranges::max(std::span(weightings()[i]).subspan(kFirstBaseline)) == 1)
      best = std::min(best, losses[i]);
  }
  if (!(combined - best > 1 + std::sqrt(static_cast<double>(all.size())) / 2)) return;
  odds.resize(losses.size(), 1);
  for (std::size_t i = 0; i < losses.size(); ++i)
    odds[i] = losses[i] > best ? 0 : std::max(odds[i], 1e-6);
}

/// The factor for the mean's offset that would have got the fleet's total right, or 1 as far as
/// chance could explain the miss. The nets' robust loss makes them underrate rare large values.
double skew_of(std::span<const Evidence* const> all) {
  double excess = 0;
  double squares = 0;
  double skew = 0;
  for (const Evidence* own : all) {
    excess += own->excess;
    squares += own->excess_squared;
    skew += own->skew;
  }
  const double chance = std::sqrt(squares);
  return skew > chance / 2 && chance > 0 ? std::clamp((excess + chance) / (skew + chance), 0.7, 4.0)
                                         : 1;
}

}  // namespace

Evidence Evidence::before_errors(std::array<double, kFirstBaseline> odds, bool by_squares) {
  make_shares(odds);
  Evidence evidence{.errors = std::vector<double>(weightings().size()),
                    .interval_losses = std::vector<double>(kFactors),
                    .distances = std::vector<double>(kSources),
                    .by_squares = by_squares};
  for (const SourceValues& weights : weightings()) {
    // As if each quarter were drawn by those odds.
    double chance = std::tgamma(kQuarters + 1);
    double half = 1;
    double of_nets = 0;
    for (int net = 0; net < kFirstBaseline; ++net) {
      chance *=
          std::pow(odds[net], kQuarters * weights[net]) / std::tgamma(kQuarters * weights[net] + 1);
      if (weights[net] > 0) half = odds[net];
      of_nets += weights[net];
    }
    // Nets that the user chose have no other source beside them.
    evidence.prior.push_back(of_nets == 1            ? chance
                             : odds[kMixingNets] > 0 ? kBaselineOdds * half
                                                     : 0);
  }
  make_shares(evidence.prior);
  return evidence;
}

bool Evidence::is_whole() const {
  return prior.size() == weightings().size() && errors.size() == prior.size() &&
         interval_losses.size() == kFactors && distances.size() == kSources;
}

void Evidence::add(const SourceForecasts& step, double point, double truth, double weight) {
  SourceValues misses{};
  for (int source = 0; source < kSources; ++source) {
    const bool has_none = std::isnan(step.points[source]);
    misses[source] = step.points[has_none ? kMixingNets : source] - truth;
    if (!has_none) distances[source] = std::max(distances[source], step.distance(source));
  }
  auto sum = errors.begin();
  for (const SourceValues& weights : weightings()) {
    const double error = std::inner_product(weights.begin(), weights.end(), misses.begin(), 0.0);
    *sum++ += weight * (by_squares ? error * error : std::abs(error));
  }

  static const auto kSizes = [] {
    std::array<double, kFactors> all{};
    for (Index place = 0; place < kFactors; ++place) all[place] = std::exp(log_factor(place));
    return all;
  }();
  // The point of nets that aim at the mean lies so far above their median.
  const double median = point - (step.points[kMixingNets] - step.mixed[mixture::kMedian]);
  excess += weight * (truth - median);
  excess_squared += std::pow(weight * (truth - median), 2);
  skew += weight * (step.mixed[mixture::kMean] - step.mixed[mixture::kMedian]);
  for (const QuantileLevel& level : usual_band()) {
    const double offset = step.offset(level);
    const double share = level.share;
    width += weight * std::abs(offset);
    for (Index place = 0; place < kFactors; ++place) {
      const double error = truth - median - kSizes[place] * offset;
      interval_losses[place] += weight * std::max(share * error, (share - 1) * error);
    }
  }
}

Evidence& Evidence::operator+=(const Evidence& later) {
  add_to(errors, later.errors);
  add_to(interval_losses, later.interval_losses);
  width += later.width;
  excess += later.excess;
  excess_squared += later.excess_squared;
  skew += later.skew;
  trials += later.trials;
  for (int source = 0; source < kSources; ++source)
    distances[source] = std::max(distances[source], later.distances[source]);
  return *this;
}

/// How often each weighting is the best is found by expectation and maximisation.
FleetEvidence::FleetEvidence(std::span<const Evidence* const> all) {
  if (all.size() < 2) return;
  const auto count = static_cast<double>(all.size());
  std::vector<double> prior;
  std::vector<std::vector<double>> each;
  double trials = 0;
  for (const Evidence* own : all) {
    add_to(prior, own->prior, 1 / count);
    each.push_back(likelihoods(*own));
    if (!(own->width > 0)) continue;
    add_to(interval_losses_, own->interval_losses, own->trials / own->width);
    trials += own->trials;
  }

  for (double& loss : interval_losses_) loss *= std::min(1.0, kMostFleetTrials / trials);

  skew_ = skew_of(all);

  std::vector<double> shares = prior;
  std::vector<double> own(prior.size());
  for (int round = 0; round < 30; ++round) {
    // The prior counts as a part of the fleet, so that the luck of some series moves it little.
    std::vector<double> counts;
    add_to(counts, prior, 3 + 0.2 * count);
    for (const std::vector<double>& likely : each) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i] = shares[i] * likely[i];
      make_shares(own);
      add_to(counts, own);
    }
    make_shares(shares = counts);
  }
  for (std::size_t i = 0; i < prior.size(); ++i)
    odds_.push_back(prior[i] > 0 ? shares[i] / prior[i] : 0);
  rule_out_worse(all, odds_);
}

Combination FleetEvidence::combination(const Evidence& own) const {
  std::vector<double> odds = odds_;
  rule_out_worse(std::array{&own}, odds);
  const std::vector<double> chances = chances_of(own, odds);
  Combination combination{.skew = skew_};
  for (std::size_t i = 0; i < chances.size(); ++i)
    add_to(combination.weights, weightings()[i], chances[i]);

  for (double& weight : combination.weights) weight = weight < kLeastWeight ? 0 : weight;
  make_shares(combination.weights);
  constexpr double kAnyDistance = 1e30;
  for (const double distance : own.distances)
    combination.tolerances.push_back(std::clamp(1.5 * distance, 0.5, kAnyDistance));
  // The last value is never stale. It strays after a jump, which lasts where it has earned a
  // weight.
  for (const int naive : {kFirstBaseline + 0, kFirstBaseline + 1}) {
    if (own.distances[naive] == own.distances[kFirstBaseline])
      combination.tolerances[naive] = kAnyDistance;
  }

  double least = HUGE_VAL;
  for (Index place = 0; place < kFactors; ++place) {
    // The first term keeps it near 1 where there is little evidence.
    const double distance = std::abs(log_factor(place));
    const double loss = distance * std::min(distance, 0.5) +
                        (own.width > 0 ? own.interval_losses[place] * own.trials / own.width : 0) +
                        (interval_losses_.empty() ? 0 : interval_losses_[place]);
    if (loss < std::exchange(least, std::min(least, loss)))
      combination.spread = std::exp(log_factor(place));
  }
  return combination;
}

}  // namespace shoal
