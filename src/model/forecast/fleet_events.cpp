#include "model/forecast/fleet_events.h"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

using Departures = std::vector<EventSeries::Departure>;

struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight = 1) {
    sum += its_weight * value;
    weight += its_weight;
  }
  [[nodiscard]] double mean() const { return weight > 0 ? sum / weight : 0; }
};

/// The weighted mean of some series on one date.
struct DateMean : WeightedMean {
  double noise = 0;

  void add(double value, double its_weight, double variance) {
    WeightedMean::add(value, its_weight);
    noise += its_weight * its_weight * variance;
  }
  [[nodiscard]] double variance() const { return noise / weight / weight; }
};

struct Estimate {
  double mean = 0;
  double variance = 0;
};
/// By term: the fleet's mean effect, and the variance between its series.
using TermPriors = std::map<Index, Estimate>;

bool is_own_day(Index term) {
  return term % EventTerm::kPerEvent / EventTerm::kHours == EventTerm::kMostOffset;
}

/// With a few far ones cut down.
double variance_of(const Departures& all) {
  WeightedMean size;
  for (const auto& one : all) size.add(std::abs(one.value));
  WeightedMean square;
  for (const auto& one : all)
    square.add(std::pow(std::min(std::abs(one.value), 6 * size.mean()), 2));
  return all.size() < 2 ? 1 : square.mean() + 1e-8;
}

bool is_closure(const EventSeries::Zeros& own) {
  return own.zeros >= 0.98 * own.count && own.log_chance < std::log(0.01);
}

/// Fits one event after another, each to what the others leave (backfitting).
class EventFit {
 public:
  /// It keeps to what `known` has seen.
  EventFit(std::span<EventSeries> all, const FleetEvents& known, ThreadPool& pool)
      : all_(all), pool_(pool), known_(known), variances_(all.size()), weights_(all.size()) {
    for (std::size_t i = 0; i < known.terms.size(); ++i) {
      priors_[known.terms[i] / EventTerm::kPerEvent][known.terms[i]] = {known.by_term.means[i],
                                                                        known.by_term.variances[i]};
    }
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (const Index event : all[i].events()) members_[event].push_back(i);
    }
    find_closures();
    // The events' own days go first, or a day near another event could take their effect.
    constexpr int kRounds = 6;
    for (int round = 0; round < kRounds && !members_.empty(); ++round) {
      if (round == 2) std::ranges::for_each(all, &EventSeries::aim_at_means);
      measure_noise();
      for (const auto& [event, members] : members_) fit(event, members, round == 0);
    }
  }

  [[nodiscard]] FleetEvents fleet() const {
    FleetEvents fleet{.closing = fleet_closing_};
    for (const auto& [event, priors] : priors_) {
      fleet.events.push_back(event);
      for (const auto& [term, prior] : priors) {
        fleet.terms.push_back(term);
        fleet.by_term.means.push_back(prior.mean);
        fleet.by_term.variances.push_back(prior.variance);
      }
    }
    return fleet;
  }

  /// Those of the first series. A term that it has not had gets the fleet's mean.
  [[nodiscard]] EventEffects first_effects() const {
    EventEffects own{.closing = first_closing_, .closed_weekdays = all_.front().closed_weekdays()};
    for (const auto& [event, priors] : priors_) {
      for (const auto& [term, effect] : effects_of(priors, all_.front().departures(event), 0)) {
        if (effect == 0) continue;
        own.terms.push_back(term);
        own.effects.push_back(effect);
      }
    }
    return own;
  }

 private:
  void find_closures() {
    std::map<Index, EventSeries::Zeros> together;
    for (const EventSeries& series : all_) {
      for (const auto& [term, own] : series.zeros()) {
        auto& [zeros, count, log_chance] = together[term];
        zeros += own.zeros;
        count += own.count;
        log_chance += own.log_chance;
      }
    }
    fleet_closing_ = known_.closing;
    for (const auto& [term, zeros] : together) {
      if (!is_known(term / EventTerm::kPerEvent) && is_closure(zeros))
        fleet_closing_.push_back(term);
    }
    std::ranges::sort(fleet_closing_);
    for (EventSeries& series : all_) {
      const std::map<Index, EventSeries::Zeros> zeros = series.zeros();
      std::vector<Index> closing = fleet_closing_;
      std::erase_if(closing, [&](Index term) {
        const auto own = zeros.find(term);
        return own != zeros.end() && own->second.zeros < own->second.count;
      });
      for (const auto& [term, own] : zeros) {
        if (is_closure(own) && std::ranges::count(closing, term) == 0) closing.push_back(term);
      }
      std::ranges::sort(closing);
      series.close(closing);
      if (&series == &all_.front()) first_closing_ = std::move(closing);
    }
  }

  [[nodiscard]] bool is_known(Index event) const {
    return std::ranges::binary_search(known_.events, event);
  }

  /// That of each series, and that which they share on a date, such as the weather's.
  void measure_noise() {
    std::vector<Departures> usual(all_.size());
    pool_.for_each(std::ssize(all_), [&](Index i) {
      usual[i] = all_[i].usual_departures();
      variances_[i] = variance_of(usual[i]);
    });
    // However steady a series is, it may differ from the others, and must not speak for all.
    constexpr double kUsualDifference = 0.01;  // A variance.
    for (std::size_t i = 0; i < all_.size(); ++i)
      weights_[i] = 1 / (variances_[i] + kUsualDifference);
    if (all_.size() == 1) return;
    std::map<Tick, DateMean> by_date;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      for (const auto& one : usual[i]) by_date[one.tick].add(one.value, weights_[i], variances_[i]);
    }
    Departures means;
    WeightedMean by_chance;
    for (const auto& [tick, own] : by_date) {
      means.push_back({tick, 0, own.mean()});
      by_chance.add(own.variance());
    }
    shared_variance_ = std::max(0.0, variance_of(means) - by_chance.mean());
  }

  /// What one series shows of each term. Dates that disagree, as with one day out of stock, make
  /// that less sure.
  [[nodiscard]] std::map<Index, Estimate> by_term(const Departures& all, Index series) const {
    std::map<Index, std::pair<WeightedMean, WeightedMean>> moments;
    for (const auto& one : all) {
      auto& [values, squares] = moments[one.term];
      values.add(one.value);
      squares.add(one.value * one.value);
    }
    std::map<Index, Estimate> estimates;
    for (const auto& [term, own] : moments) {
      const auto& [values, squares] = own;
      const double spread = squares.mean() - values.mean() * values.mean();
      estimates[term] = {values.mean(), std::max(variances_[series] / values.weight,
                                                 spread / std::max(1.0, values.weight - 1))};
    }
    return estimates;
  }

  /// The mean of a term's dates, less what chance could give or those dates disagree on.
  [[nodiscard]] double pool_dates(const std::map<Tick, DateMean>& dates, bool is_own) const {
    const auto precision = [&](const DateMean& date) {
      return 1 / (shared_variance_ + date.variance());
    };
    WeightedMean all;
    for (const auto& [tick, date] : dates) all.add(date.mean(), precision(date));
    WeightedMean spread;
    for (const auto& [tick, date] : dates)
      spread.add(std::pow(date.mean() - all.mean(), 2), precision(date));
    // A squared t statistic. Most of the days near an event are like any others.
    const double chance = is_own ? 1 : 6;
    const double doubt =
        std::max(chance / all.weight,
                 spread.mean() / static_cast<double>(std::max<Index>(1, std::ssize(dates) - 1)));
    return all.mean() * std::max(0.0, 1 - doubt / (all.mean() * all.mean() + 1e-300));
  }

  [[nodiscard]] TermPriors pool_series(std::span<const Index> members,
                                       std::span<const Departures> found,
                                       bool only_own_days) const {
    std::map<Index, std::map<Tick, DateMean>> dates;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::map<Index, Estimate> shown = by_term(found[i], members[i]);
      for (const auto& one : found[i]) {
        if (only_own_days && !is_own_day(one.term)) continue;
        // A series whose own dates disagree says little about the others.
        const double weight = std::min(weights_[members[i]], 1 / shown.at(one.term).variance);
        dates[one.term][one.tick].add(one.value, weight, variances_[members[i]]);
      }
    }
    std::map<Index, double> means;
    for (const auto& [term, own] : dates) means[term] = pool_dates(own, is_own_day(term));
    // How far the series lie from that is what they show beyond their noise.
    std::map<Index, WeightedMean> excess;
    const double chance = 1 / std::sqrt(static_cast<double>(members.size()));
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const auto& [term, own] : by_term(found[i], members[i])) {
        if (!means.contains(term)) continue;
        const double margin = is_own_day(term) ? 1.2 + 3 * chance : 1.5 + 8 * chance;
        excess[term].add(std::pow(own.mean - means[term], 2) - margin * own.variance,
                         1 / (own.variance + 1 / weights_[members[i]]));
      }
    }
    TermPriors priors;
    for (const auto& [term, mean] : means) {
      const double variance = std::max(0.0, excess[term].mean());
      if (mean != 0 || variance > 0) priors[term] = {mean, variance};
    }
    return priors;
  }

  [[nodiscard]] std::map<Index, double> effects_of(const TermPriors& priors,
                                                   const Departures& found, Index series) const {
    const std::map<Index, Estimate> shown = by_term(found, series);
    std::map<Index, double> effects;
    for (const auto& [term, prior] : priors) {
      double& effect = effects[term] = prior.mean;
      if (!shown.contains(term)) continue;
      const Estimate& own = shown.at(term);
      effect += (own.mean - effect) * prior.variance / (prior.variance + own.variance);
      // A series that plainly responds less is unlike the others.
      constexpr double kChance = 16;  // A squared t statistic.
      if (std::pow(own.mean - effect, 2) > kChance * own.variance)
        effect = std::clamp(own.mean, std::min(0.0, effect), std::max(0.0, effect));
    }
    return effects;
  }

  void fit(Index event, std::span<const Index> members, bool only_own_days) {
    std::vector<Departures> found(members.size());
    pool_.for_each(std::ssize(members),
                   [&](Index i) { found[i] = all_[members[i]].departures(event); });
    TermPriors& priors = priors_[event];
    if (!is_known(event)) priors = pool_series(members, found, only_own_days);
    pool_.for_each(std::ssize(members), [&](Index i) {
      all_[members[i]].set_effects(event, effects_of(priors, found[i], members[i]));
    });
  }

  std::span<EventSeries> all_;
  ThreadPool& pool_;
  const FleetEvents& known_;
  std::map<Index, std::vector<Index>> members_;  ///< For each event, the series that have it.
  std::map<Index, TermPriors> priors_;           ///< By event.
  std::vector<Index> fleet_closing_;
  std::vector<Index> first_closing_;
  std::vector<double> variances_;  ///< These two are by series.
  std::vector<double> weights_;
  double shared_variance_ = 0;
};

}  // namespace

FleetEvents FleetEvents::fit(std::span<EventSeries> all, ThreadPool& pool) {
  return EventFit(all, {}, pool).fleet();
}

EventEffects FleetEvents::of(EventSeries series) const {
  ThreadPool alone(1);
  return EventFit({&series, 1}, *this, alone).first_effects();
}

}  // namespace shoal
