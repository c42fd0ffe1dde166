#pragma once

#include <span>

#include "nn/ops/ctc.h"

namespace shoal {

/// The changes that turn transcripts into what was recognised, or weighted sums of them.
struct Edits {
  double substitutions = 0;
  double deletions = 0;
  double insertions = 0;

  [[nodiscard]] double total() const { return substitutions + deletions + insertions; }
  void add(const Edits& other, double weight = 1) {
    substitutions += weight * other.substitutions;
    deletions += weight * other.deletions;
    insertions += weight * other.insertions;
  }
};

/// The fewest. Of several such ways, it takes the one that gets the most tokens right.
Edits count_edits(std::span<const Label> truth, std::span<const Label> recognised);

}  // namespace shoal
