#pragma once

#include <map>
#include <span>

#include "data/series/events.h"
#include "data/series/target_history.h"

namespace shoal {

/// One series while the effects of its events are fitted. Each step is compared with what the steps
/// around its event suggest, so that neither level nor season plays a part.
class EventSeries {
 public:
  /// A step's level, less what the other steps suggest.
  struct Departure {
    Tick tick;
    Index term;
    double value;
  };
  /// How often the target was 0 at a term.
  struct Zeros {
    double zeros = 0;
    double count = 0;
    double log_chance = 0;  ///< Of so many, on usual days.
  };

  /// `levels` are those of the steps to learn from, with NaN where they are unknown. `past` must
  /// outlive it.
  EventSeries(const Schema& schema, const TargetHistory& past, std::vector<double> levels,
              bool is_additive);

  /// Those that come within its steps, rising.
  [[nodiscard]] std::vector<Index> events() const;
  [[nodiscard]] Index closed_weekdays() const { return closed_weekdays_; }
  /// For the terms of the events' own days.
  [[nodiscard]] std::map<Index, Zeros> zeros() const;
  /// Takes the steps of those terms, which rise, as unknown.
  void close(std::span<const Index> terms);

  /// The logarithms of a series with many zeros say little of its mean. From here on, such a
  /// series' departures are steps of Newton's method for a Poisson regression, which need a near
  /// start.
  void aim_at_means();

  /// At the steps of that event, with the effects of the others taken out.
  [[nodiscard]] std::vector<Departure> departures(Index event) const;
  /// The same without any effects, for stretches of that length all over the latest steps.
  [[nodiscard]] std::vector<Departure> usual_departures() const;
  /// `effects` are by term. Other terms of that event get none.
  void set_effects(Index event, const std::map<Index, double>& effects);

 private:
  /// Their places among `steps_`.
  [[nodiscard]] std::pair<Index, Index> places_of(Index event) const;
  /// Of the steps from `first` to before `end`, from the steps outside them alone.
  [[nodiscard]] std::vector<double> departures(Index first, Index end) const;
  /// Less the steps at the same place in nearby weeks or seasons.
  [[nodiscard]] double without_season(Index step, Index first, Index end) const;
  [[nodiscard]] double mean_between(Index first, Index end) const;

  const TargetHistory& past_;
  std::vector<double> rest_;  ///< The levels without the effects so far.
  std::vector<EventStep> steps_;
  std::vector<double> effects_;  ///< For each of those.
  Index reach_;
  Index lag_ = 1;
  Index closed_weekdays_ = 0;
  double zero_share_ = 0;
  bool is_additive_;
  bool has_ratios_ = false;  ///< Whether `rest_` holds the exponentials of the levels.
};

}  // namespace shoal
