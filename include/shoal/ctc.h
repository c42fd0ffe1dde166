// Connectionist temporal classification: the loss, decoding and alignment.
//
// Scores are a cube of classes x batch x steps, which in memory is PyTorch's T x N x C. An item is
// one sequence of the batch. A score of minus infinity, or a mask such as -1e30, rules its class
// out at that step. Sizes or options that cannot be right are a UsageError. Any thread may call
// these functions.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shoal/matrix.h"

namespace shoal {

enum class CtcScores {
  logits,             ///< Each step goes through a softmax first.
  log_probabilities,  ///< Taken as they are. Nothing normalises them, in the gradient either.
};

struct CtcOptions {
  std::int32_t blank = 0;
  CtcScores scores = CtcScores::logits;
  /// An item with a problem makes the call throw an Error that names it. With this it is listed in
  /// the result instead, and the other items are answered as if it were not there.
  bool skip_problems = false;
  int threads = 0;  ///< The most to use on the CPU; 0 for all cores. No result depends on it.
};

/// What one item should spell.
struct CtcTarget {
  std::vector<std::int32_t> labels;     ///< No blanks; may be empty.
  std::optional<std::int64_t> steps{};  ///< Any later ones are padding. By default there is none.
};

/// Why an item has no answer.
struct CtcProblem {
  // Programs hold the numbers of these enumerators, so new ones go at the end.
  enum class Kind {
    bad_length,  ///< Its steps are negative, or more than the cube has.
    bad_label,   ///< One is out of range, or is the blank.
    impossible,  ///< No path spells its labels: the steps are too few, or the scores rule all out.
    bad_scores,  ///< It reads NaN or plus infinity, or a step's logits are all minus infinity.
  };

  std::int64_t item = 0;
  Kind kind = Kind::bad_length;
  std::string message;  ///< It names the item.
};

template <class Answer>
struct CtcResult {
  std::vector<Answer> items;         ///< One for each, skipped or not.
  std::vector<CtcProblem> problems;  ///< Of the skipped items, in their order.
};

/// A skipped item's loss is infinite if it is impossible, and otherwise NaN.
struct CtcLosses : CtcResult<double> {
  double sum = 0;  ///< Without the skipped items.
};

/// Each item's loss: minus the logarithm of the probability of its labels. It runs on the device
/// that holds the scores, and waits for it.
template <class T>
[[nodiscard]] SHOAL_API CtcLosses ctc_loss(const CubeExpr<T>& scores,
                                           const std::vector<CtcTarget>& targets,
                                           const CtcOptions& options = {});

/// Also overwrites `gradient` with that of the sum by the scores, which is 0 for padding and for
/// skipped items. It takes the scores' size and device, and keeps its memory if it has both.
template <class T>
SHOAL_API CtcLosses ctc_loss(const CubeExpr<T>& scores, const std::vector<CtcTarget>& targets,
                             Cube<T>& gradient, const CtcOptions& options = {});

// The rest runs on the CPU, and first fetches scores that lie on a GPU.

/// The steps begin .. end-1, at which a path gives one label.
struct CtcSpan {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  double probability = 0;  ///< The label's, as a mean over those steps.
};

/// A class for each step. A skipped item's has no labels, and as its log-probability minus infinity
/// if it is impossible, and otherwise NaN.
struct CtcPath {
  std::vector<std::int32_t> labels;  ///< What it spells.
  std::vector<CtcSpan> spans;        ///< One for each label. All other steps are blank.
  double log_probability = 0;
};

/// The path of each step's most probable class. `steps` has each item's length, or is empty if
/// there is no padding.
template <class T>
[[nodiscard]] SHOAL_API CtcResult<CtcPath> ctc_greedy(const CubeExpr<T>& scores,
                                                      const std::vector<std::int64_t>& steps = {},
                                                      const CtcOptions& options = {});

/// The most probable path that spells each target.
template <class T>
[[nodiscard]] SHOAL_API CtcResult<CtcPath> ctc_align(const CubeExpr<T>& scores,
                                                     const std::vector<CtcTarget>& targets,
                                                     const CtcOptions& options = {});

struct CtcBeam {
  std::int64_t width = 10;  ///< How many prefixes are kept from one step to the next.
  std::int64_t n_best = 1;  ///< How many hypotheses to return, up to the width.
  /// A step whose blank has a higher probability is taken as a blank alone, which saves time.
  double blank_threshold = 1;
};

struct CtcHypothesis {
  std::vector<std::int32_t> labels;
  double log_probability = 0;  ///< Of those of their paths that the search kept.
};

/// Each item's most probable labels by prefix beam search, the best first. A skipped item has none.
template <class T>
[[nodiscard]] SHOAL_API CtcResult<std::vector<CtcHypothesis>> ctc_beam_search(
    const CubeExpr<T>& scores, const std::vector<std::int64_t>& steps = {},
    const CtcBeam& beam = {}, const CtcOptions& options = {});

}  // namespace shoal
