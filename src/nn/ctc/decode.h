#pragma once

#include <span>
#include <vector>

#include "nn/ops/ctc.h"

namespace shoal {

/// One sequence's scores in the host's memory, as in a CtcBatch.
template <class T>
struct StepScores {
  const T* data = nullptr;
  Index steps = 0;
  Index classes = 0;
  Index stride = 0;
  Label blank = 0;
  bool from_logits = true;
};

/// A label, and the steps begin .. end-1 at which a path gives it.
struct TokenSpan {
  Label label = 0;
  Index begin = 0;
  Index end = 0;
  double probability = 0;  ///< Its mean over those steps.
};

/// One path through the steps. Its log-probability is minus infinity if there is none within
/// kMostLoss, and NaN if the scores hold NaN or plus infinity; it then has no spans.
struct BestPath {
  std::vector<TokenSpan> spans;
  double log_probability = 0;
};

/// Some labels, and the logarithm of the sum over those of their paths that a search kept.
struct Hypothesis {
  std::vector<Label> labels;
  double log_probability = 0;
};

struct Beam {
  Index width = 10;
  Index best = 1;  ///< How many hypotheses to return, if there are so many.
  /// A step whose blank is more probable than this is taken as a blank alone.
  double skip_above = 1;
};

// Each is for float and double.

/// The most probable class of each step, with repeats merged and blanks dropped.
template <class T>
BestPath decode_greedily(const StepScores<T>& scores);

/// Prefix beam search. The most probable comes first. There is none if the scores hold NaN
/// or plus infinity, or rule every path out.
template <class T>
std::vector<Hypothesis> search_beam(const StepScores<T>& scores, const Beam& beam);

/// The most probable path that spells `labels`, which are in range and not blank.
template <class T>
BestPath align_labels(const StepScores<T>& scores, std::span<const Label> labels);

}  // namespace shoal
