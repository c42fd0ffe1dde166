#pragma once

#include <cstdint>

#include "optim/population.h"
#include "optim/ranks.h"

namespace shoal {

/// Tells a search that has settled in one basin to begin again, and where.
class Restarts {
 public:
  Restarts(SearchSpace space, std::uint64_t seed) : space_(std::move(space)), seed_(seed) {}

  /// Takes a generation's least loss. True if a new search should take over, from space() and
  /// seed(): when the latter half of this one, of 100 generations or more, has gained next to
  /// nothing.
  bool is_due(double least);

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  void serialize(Archive& archive) {
    archive(space_.breadth, space_.start_is_trained, seed_, count_, run_.age, run_.gained_at,
            run_.first, run_.gained_to);
  }

 private:
  struct Run {
    Index age = 0;
    Index gained_at = 0;
    double first = kInvalidLoss;
    double gained_to = kInvalidLoss;
  };

  SearchSpace space_;
  std::uint64_t seed_;
  Index count_ = 0;
  Run run_;
};

}  // namespace shoal
