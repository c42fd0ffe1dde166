#pragma once

#include <limits>
#include <vector>

#include "api/options/settings.h"
#include "data/series/panel.h"

namespace shoal {

/// Where a backtest cuts each series, and at which of those cutoffs it trains. Each cutoff is a
/// *fold*. The folds from one training to before the next use the same model.
class Folds {
 public:
  static constexpr Tick kNever = std::numeric_limits<Tick>::min();

  /// All series are cut at the same times. Those that count steps are each cut back from their own
  /// end, unless they share nets and a clock, or there is a --start. Throws if no fold has any
  /// history.
  Folds(const Panel& panel, const Settings& settings, ThreadPool& pool);

  [[nodiscard]] Index size() const { return count_; }
  /// From one cutoff to the next.
  [[nodiscard]] Index step() const { return step_; }
  /// The last time that a fold sees of a series, or kNever. Folds run from the earliest.
  [[nodiscard]] Tick cutoff(Index fold, Index group) const {
    return fold == 0 && start_ ? *start_ - 1 : last_step(fold, group);
  }
  /// That of all series, if they have one.
  [[nodiscard]] std::optional<Tick> common_cutoff(Index fold) const {
    return shared_ ? std::optional(cutoff(fold, 0)) : std::nullopt;
  }
  /// The time of the last step up to the cutoff, or kNever.
  [[nodiscard]] Tick last_step(Index fold, Index group) const { return time_of(fold, group, 0); }
  /// The time of the last step that a fold answers for.
  [[nodiscard]] Tick last_answered(Index fold, Index group) const {
    return time_of(fold, group, reach_);
  }

  /// Whether there is a --refit, given or by default.
  [[nodiscard]] bool refits() const { return refit_.has_value(); }
  [[nodiscard]] Index trainings() const { return ceil_div(count_, per_training()); }
  /// The fold at whose cutoff it happens. After the last training, that is size().
  [[nodiscard]] Index first_of(Index training) const {
    return std::min(count_, training * per_training());
  }
  /// With refits, the last step that a training sees of a series, if it sees any.
  [[nodiscard]] std::optional<Tick> trained_until(Index training, Index group) const;

 private:
  [[nodiscard]] Index per_training() const { return ceil_div(refit_.value_or(1), step_); }
  /// Of the step that lies so far after the fold's last, or else of the series' last.
  [[nodiscard]] Tick time_of(Index fold, Index group, Index ahead) const;

  void choose_steps(const Schema& schema, const Settings& settings, Index longest);
  void count_from_start(const Dataset& data, const Settings& settings);
  void count_from_end(const Dataset& data, const Settings& settings, Index longest);

  bool shared_;
  std::vector<std::vector<Tick>> lines_;  ///< The steps of each series, or of all together.
  Index count_ = 0;
  Index step_ = 1;
  Index reach_ = 1;  ///< The steps that a fold answers for.
  std::optional<Index> refit_;
  std::optional<Tick> start_;
  Index steps_before_start_ = 0;
};

}  // namespace shoal
