#include "optim/simplex.h"

#include <algorithm>

#include "base/fail.h"
#include "base/system.h"
#include "optim/candidates.h"
#include "optim/ranks.h"

namespace shoal {
namespace {

Vectors vertices_that_fit(Index dimensions) {
  const double bytes = std::pow(static_cast<double>(dimensions), 2) * sizeof(float);
  if (bytes > usable_memory() / 2) {
    fail("nelder-mead needs {:.1f} GB for a net of {} weights; use a smaller --net, or pgpe",
         bytes / 1e9, dimensions);
  }
  return {dimensions + 1, dimensions};
}

}  // namespace

Simplex::Simplex(Index dimensions)
    : losses(dimensions + 1, kInvalidLoss),
      points_(vertices_that_fit(dimensions)),
      sums_(dimensions) {}

Simplex::Order Simplex::order() const {
  Order order;
  for (Index i = 0; i < vertices(); ++i) {
    if (losses[i] < losses[order.best]) order.best = i;
    if (losses[i] >= losses[order.worst]) order.worst = i;
  }
  order.next_worst = order.best;
  for (Index i = 0; i < vertices(); ++i) {
    if (i != order.worst && losses[i] > losses[order.next_worst]) order.next_worst = i;
  }
  return order;
}

template <class Coordinate>
void Simplex::arrange(Index base, const Coordinate& coordinate) {
  if (base != 0) std::ranges::swap_ranges(points_[0], points_[base]);
  losses[0] = losses[base];
  std::ranges::copy(points_[0], sums_.begin());
  for (Index vertex = 1; vertex < vertices(); ++vertex) {
    for (Index i = 0; i < std::ssize(sums_); ++i)
      sums_[i] += points_[vertex][i] = points_[0][i] + coordinate(vertex, i);
  }
}

void Simplex::rebuild(Index base, std::span<const float> steps) {
  arrange(base, [&](Index vertex, Index i) { return i == vertex - 1 ? steps[i] : 0; });
}

void Simplex::shrink(Index base, float share) {
  arrange(base,
          [&](Index vertex, Index i) { return share * (points_[vertex][i] - points_[0][i]); });
}

void Simplex::reflect(Index vertex, double reach, std::span<float> point) const {
  const std::span<const float> from = points_[vertex];
  const double share = 1 / static_cast<double>(point.size());
  for (Index i = 0; i < std::ssize(point); ++i) {
    const double centre = (sums_[i] - from[i]) * share;
    point[i] =
        confine(static_cast<float>(centre + reach * (centre - from[i])), -kFarthest, kFarthest);
  }
}

void Simplex::replace(Index vertex, std::span<const float> point, double loss) {
  const std::span<float> to = points_[vertex];
  for (Index i = 0; i < std::ssize(point); ++i) sums_[i] += static_cast<double>(point[i]) - to[i];
  std::ranges::copy(point, to.begin());
  losses[vertex] = loss;
}

}  // namespace shoal
