#pragma once

#include <span>
#include <vector>

#include "optim/vectors.h"

namespace shoal {

/// One more vertex than dimensions, each with a loss.
class Simplex {
 public:
  struct Order {
    Index best = 0;
    Index next_worst = 0;
    Index worst = 0;
  };

  /// Every vertex is at 0. Throws if they would not fit in memory.
  explicit Simplex(Index dimensions);

  [[nodiscard]] Index vertices() const { return std::ssize(losses); }
  [[nodiscard]] std::span<const float> operator[](Index vertex) const { return points_[vertex]; }
  [[nodiscard]] Order order() const;

  /// Puts vertex 0 where `base` is, and each other a step from there along its own axis.
  void rebuild(Index base, std::span<const float> steps);
  /// Moves vertex `base` to be vertex 0, and leaves the others `share` of their distance from it.
  void shrink(Index base, float share);
  /// The point `reach` times as far beyond the centre of the other vertices as `vertex` is before.
  void reflect(Index vertex, double reach, std::span<float> point) const;
  void replace(Index vertex, std::span<const float> point, double loss);

  void serialize(auto& archive) { archive(losses, points_, sums_); }

  std::vector<double> losses;

 private:
  template <class Coordinate>
  void arrange(Index base, const Coordinate& coordinate);

  Vectors points_;
  std::vector<double> sums_;  ///< Of the vertices.
};

}  // namespace shoal
