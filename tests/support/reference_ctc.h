#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/ops/ctc.h"

namespace shoal::test {

/// One sequence, with its scores as steps x classes.
struct CtcCase {
  /// How the scores are drawn.
  enum class Look {
    plain,        ///< Standard normal, as of a net that has not been trained.
    peaked,       ///< A path that spells the labels has 25 more.
    misled,       ///< A class at random has 40 more, at each step.
    blank_heavy,  ///< The blank has 12 more.
  };

  /// Random labels with some repeats, which fit if steps >= labels. The scores are floats.
  static CtcCase random(Index steps, Index labels, Index classes, Look look, std::uint64_t seed,
                        Label blank = 0);

  /// The same with the logits' log-softmax, rounded to floats, as its scores.
  [[nodiscard]] CtcCase normalised() const;
  [[nodiscard]] Index steps() const { return std::ssize(scores) / classes; }

  struct Answer {
    double loss = 0;
    std::vector<double> gradient;  ///< All 0 where the loss is infinite.
  };
  /// By the textbook's two passes, in logarithms and in double.
  [[nodiscard]] Answer answer() const;
  /// The loss from all classes ^ steps paths, one by one.
  [[nodiscard]] double brute_force() const;

  Index classes = 2;
  Label blank = 0;
  bool from_logits = true;
  std::vector<double> scores;
  std::vector<Label> labels;
};

/// What a path spells.
std::vector<Label> collapse(std::span<const Label> path, Label blank);

}  // namespace shoal::test
