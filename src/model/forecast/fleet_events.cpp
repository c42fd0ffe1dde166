#include "model/forecast/fleet_events.h"

#include <algorithm>
#include <numeric>

#include "base/statistics.h"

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

struct TermPrior {
  double mean = 0;
  double variance = 0;  ///< Between the series.
};
using TermPriors = std::map<Index, TermPrior>;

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
    constexpr int kRounds = 5;
    for (int round = 0; round < kRounds && !members_.empty(); ++round) {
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
    std::vector<double> values = variances_;
    // A series that hardly varies must not speak for all.
    const double typical = median_of(values);
    for (std::size_t i = 0; i < all_.size(); ++i) weights_[i] = 2 / (variances_[i] + typical);
    if (all_.size() == 1) return;
    std::map<Tick, WeightedMean> by_date;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      for (const auto& one : usual[i]) by_date[one.tick].add(one.value, weights_[i]);
    }
    Departures means;
    WeightedMean by_chance;
    for (const auto& [tick, own] : by_date) {
      means.push_back({tick, 0, own.mean()});
      by_chance.add(1 / own.weight);
    }
    shared_variance_ = std::max(0.0, variance_of(means) - by_chance.mean());
  }

  static std::map<Index, WeightedMean> by_term(const Departures& all) {
    std::map<Index, WeightedMean> means;
    for (const auto& one : all) means[one.term].add(one.value);
    return means;
  }

  /// The mean of a term's dates, and how much of it to believe: none of what chance could give, or
  /// of what those dates disagree on.
  [[nodiscard]] std::pair<double, double> pool_dates(const std::map<Tick, WeightedMean>& dates,
                                                     bool is_own) const {
    const auto precision = [&](const WeightedMean& date) {
      return 1 / (shared_variance_ + 1 / date.weight);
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
    return {all.mean(), std::max(0.0, 1 - doubt / (all.mean() * all.mean() + 1e-300))};
  }

  [[nodiscard]] TermPriors pool_series(std::span<const Index> members,
                                       std::span<const Departures> found,
                                       bool only_own_days) const {
    std::map<Index, std::map<Tick, WeightedMean>> dates;
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const auto& one : found[i]) {
        if (!only_own_days || is_own_day(one.term))
          dates[one.term][one.tick].add(one.value, weights_[members[i]]);
      }
    }
    struct Pooled {
      double mean;
      double belief;
      WeightedMean excess{};
    };
    std::map<Index, Pooled> pooled;
    for (const auto& [term, own] : dates) {
      const auto [mean, belief] = pool_dates(own, is_own_day(term));
      if (belief > 0 || is_own_day(term)) pooled.emplace(term, Pooled{mean, belief});
    }
    // How far the series lie apart is what they show beyond their noise.
    const double margin = 1.2 + 3 / std::sqrt(static_cast<double>(members.size()));
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const auto& [term, own] : by_term(found[i])) {
        const auto all = pooled.find(term);
        if (all == pooled.end()) continue;
        all->second.excess.add(std::pow(own.mean() - all->second.mean, 2) -
                                   margin * variances_[members[i]] / own.weight,
                               weights_[members[i]] * own.weight);
      }
    }
    TermPriors priors;
    for (const auto& [term, all] : pooled) {
      const double variance = std::max(0.0, all.excess.mean());
      priors[term] = {all.belief * all.mean, (is_own_day(term) ? 1 : all.belief) * variance};
    }
    return priors;
  }

  [[nodiscard]] std::map<Index, double> effects_of(const TermPriors& priors,
                                                   const Departures& found, Index series) const {
    std::map<Index, WeightedMean> means = by_term(found);
    std::map<Index, double> effects;
    for (const auto& [term, prior] : priors) {
      const WeightedMean& own = means[term];
      const double evidence = prior.variance * own.weight;
      const double share = evidence > 0 ? evidence / (evidence + variances_[series]) : 0;
      effects[term] = std::lerp(prior.mean, own.mean(), share);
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
