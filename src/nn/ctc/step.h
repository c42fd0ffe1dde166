#pragma once

#include <cmath>

#include "nn/ctc/decode.h"

namespace shoal {

/// Those of one instruction set.
template <class T>
struct ScoreLoops {
  T (*top)(const T* scores, Index count);
  double (*sum_below_top)(const T* scores, Index count, T top);
  Index (*find)(const T* scores, Index first, Index count, T bar);
};

/// The scores of one step, read as probabilities.
template <class T>
class ScoredStep {
 public:
  ScoredStep(const StepScores<T>& scores, Index step);

  /// Whether it holds NaN or plus infinity, or logits that are all minus infinity.
  [[nodiscard]] bool is_broken() const { return std::isnan(log_sum_); }

  [[nodiscard]] T top() const { return top_; }
  [[nodiscard]] T score(Index label) const { return scores_[label]; }
  /// NaN if the step is broken.
  [[nodiscard]] double log_probability(Index label) const {
    return (scores_[label] - shift_) - log_sum_;
  }
  [[nodiscard]] T score_of(double log_probability) const {
    return static_cast<T>((log_probability + log_sum_) + shift_);
  }

  /// The first class from `first` on that scores at least `bar`, or else the number of classes.
  [[nodiscard]] Index find(Index first, T bar) const {
    return loops_.find(scores_, first, classes_, bar);
  }
  /// The first of the most probable classes. The step must not be broken.
  [[nodiscard]] Label best() const { return static_cast<Label>(find(0, top_)); }

 private:
  const ScoreLoops<T>& loops_;
  const T* scores_;
  Index classes_;
  T top_;
  double shift_ = 0;
  double log_sum_ = 0;
};

/// The path whose class at each step is choose(step, its ScoredStep).
template <class T, class Choose>
BestPath follow_path(const StepScores<T>& scores, const Choose& choose) {
  BestPath path;
  Label previous = scores.blank;
  for (Index step = 0; step < scores.steps; ++step) {
    const ScoredStep<T> own(scores, step);
    if (own.is_broken()) return {{}, NAN};
    const Label label = choose(step, own);
    path.log_probability += own.log_probability(label);
    if (label != scores.blank) {
      if (label != previous) path.spans.push_back({label, step});
      path.spans.back().end = step + 1;
      path.spans.back().probability += std::exp(own.log_probability(label));
    }
    previous = label;
  }
  if (path.log_probability < -kMostLoss<T>) return {{}, -HUGE_VAL};
  for (TokenSpan& own : path.spans) own.probability /= static_cast<double>(own.end - own.begin);
  return path;
}

}  // namespace shoal
