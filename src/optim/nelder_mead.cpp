#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/fail.h"
#include "base/system.h"
#include "optim/candidates.h"
#include "optim/methods.h"
#include "optim/noise.h"
#include "optim/ranks.h"
#include "optim/vectors.h"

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

/// One more vertex than dimensions, each with a loss.
class Simplex {
 public:
  struct Order {
    Index best = 0;
    Index next_worst = 0;
    Index worst = 0;
  };

  /// Every vertex is at 0. Throws if they would not fit in memory.
  explicit Simplex(Index dimensions)
      : losses(dimensions + 1, kInvalidLoss),
        points_(vertices_that_fit(dimensions)),
        sums_(dimensions) {}

  [[nodiscard]] Index vertices() const { return std::ssize(losses); }
  [[nodiscard]] std::span<const float> operator[](Index vertex) const { return points_[vertex]; }
  [[nodiscard]] Order order() const {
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

  /// Puts vertex 0 where `base` is, and each other a step from there along its own axis.
  void rebuild(Index base, std::span<const float> steps) {
    arrange(base, [&](Index vertex, Index i) { return i == vertex - 1 ? steps[i] : 0; });
  }

  /// Moves vertex `base` to be vertex 0, and leaves the others `share` of their distance from it.
  void shrink(Index base, float share) {
    arrange(base,
            [&](Index vertex, Index i) { return share * (points_[vertex][i] - points_[0][i]); });
  }

  /// The point `reach` times as far beyond the centre of the other vertices as `vertex` is before.
  void reflect(Index vertex, double reach, std::span<float> point) const {
    const std::span<const float> from = points_[vertex];
    const double share = 1 / static_cast<double>(point.size());
    for (Index i = 0; i < std::ssize(point); ++i) {
      const double centre = (sums_[i] - from[i]) * share;
      point[i] =
          confine(static_cast<float>(centre + reach * (centre - from[i])), -kFarthest, kFarthest);
    }
  }

  void replace(Index vertex, std::span<const float> point, double loss) {
    const std::span<float> to = points_[vertex];
    for (Index i = 0; i < std::ssize(point); ++i) sums_[i] += static_cast<double>(point[i]) - to[i];
    std::ranges::copy(point, to.begin());
    losses[vertex] = loss;
  }

  void serialize(auto& archive) { archive(losses, points_, sums_); }

  std::vector<double> losses;

 private:
  template <class Coordinate>
  void arrange(Index base, const Coordinate& coordinate) {
    if (base != 0) std::ranges::swap_ranges(points_[0], points_[base]);
    losses[0] = losses[base];
    std::ranges::copy(points_[0], sums_.begin());
    for (Index vertex = 1; vertex < vertices(); ++vertex) {
      for (Index i = 0; i < std::ssize(sums_); ++i)
        sums_[i] += points_[vertex][i] = points_[0][i] + coordinate(vertex, i);
    }
  }

  Vectors points_;
  std::vector<double> sums_;  ///< Of the vertices.
};

/// Nelder and Mead's simplex, with Gao and Han's (2012) coefficients for many dimensions.
///
/// When losses drift, each call also asks about the best vertex, to measure the others from, and
/// about one more in turn.
class NelderMead final : public Population {
 public:
  explicit NelderMead(const SearchSetup& setup)
      : seed_(setup.seed),
        generation_size_(setup.optim.population),
        tolerance_(setup.optim.solver.tolerance),
        drifts_(setup.space.losses_drift),
        candidates_(setup.space, generation_size_ + 2),
        simplex_(candidates_.dimensions()),
        inverse_size_(1 / static_cast<double>(std::max<Index>(2, candidates_.dimensions()))),
        reflected_(candidates_.dimensions()),
        trial_(candidates_.dimensions()) {
    const float given = setup.optim.solver.first_step;
    const float usual = first_sigma(setup.optim, setup.space, 4);
    for (Index i = 0; i < candidates_.dimensions(); ++i)
      first_steps_.push_back(given > 0 ? candidates_.length(i, given) : usual);
    simplex_.rebuild(0, first_steps_);
  }

  std::span<const float> ask() override {
    Index count = portion();
    if (stage_ == Stage::vertices) {
      for (Index i = 0; i < count; ++i) candidates_.place(i, simplex_[scored_ + i]);
    } else {
      candidates_.place(0, stage_ == Stage::reflect ? reflected_ : trial_);
    }
    if (rescores()) {
      candidates_.place(count++, simplex_[order_.best]);
      candidates_.place(count++, simplex_[turn_]);
    }
    return candidates_.first(count);
  }

  bool tell(std::span<const double> losses) override {
    const Index count = portion();
    double drift = 0;
    if (rescores()) {
      drift = losses[count] - simplex_.losses[order_.best];
      if (!std::isfinite(drift)) drift = 0;
      if (std::isfinite(losses[count + 1]))
        simplex_.losses[turn_] = comparable(losses[count + 1] - drift);
      turn_ = (turn_ + 1) % simplex_.vertices();
    }
    if (stage_ == Stage::vertices) {
      for (Index i = 0; i < count; ++i) simplex_.losses[scored_++] = comparable(losses[i] - drift);
      if (scored_ == simplex_.vertices()) begin_step();
    } else {
      take_loss(comparable(losses.front() - drift));
    }
    evaluations_ += std::ssize(losses);
    if (evaluations_ < generation_size_) return false;
    evaluations_ = 0;
    return true;
  }

  void adopt(std::span<const float> weights, double loss) override {
    if (stage_ != Stage::vertices) accept(candidates_.point_of(weights), loss);
  }

  void serialize(Archive& archive) override {
    archive(simplex_, reflected_, trial_, reflected_loss_, order_.best, order_.next_worst,
            order_.worst, stage_, scored_, turn_, evaluations_, restarts_);
    const auto is_vertex = [&](Index i) { return i >= 0 && i < simplex_.vertices(); };
    Archive::expect(is_vertex(order_.best) && is_vertex(order_.next_worst) &&
                    is_vertex(order_.worst) && is_vertex(turn_) &&
                    (stage_ != Stage::vertices || is_vertex(scored_)) && evaluations_ >= 0 &&
                    evaluations_ < generation_size_);
  }

 private:
  enum class Stage { vertices, reflect, expand, contract };

  [[nodiscard]] bool rescores() const { return drifts_ && scored_ > 0; }
  /// How many new points this call asks about.
  [[nodiscard]] Index portion() const {
    if (stage_ != Stage::vertices) return 1;
    return std::min(generation_size_ - evaluations_, simplex_.vertices() - scored_);
  }

  void begin_step() {
    order_ = simplex_.order();
    const double best = simplex_.losses[order_.best];
    if (best == kInvalidLoss || simplex_.losses[order_.worst] - best <= tolerance_ * std::abs(best))
      return restart();
    simplex_.reflect(order_.worst, 1, reflected_);
    stage_ = Stage::reflect;
  }

  void take_loss(double loss) {
    const double worst = simplex_.losses[order_.worst];
    if (stage_ == Stage::expand)
      return loss < reflected_loss_ ? accept(trial_, loss) : accept(reflected_, reflected_loss_);
    if (stage_ == Stage::contract) {
      if (loss < worst && loss <= reflected_loss_) return accept(trial_, loss);
      simplex_.shrink(order_.best, static_cast<float>(1 - inverse_size_));
      return score_vertices();
    }
    reflected_loss_ = loss;
    if (loss < simplex_.losses[order_.best]) return try_at(Stage::expand, 1 + 2 * inverse_size_);
    if (loss < simplex_.losses[order_.next_worst]) return accept(reflected_, loss);
    try_at(Stage::contract, (loss < worst ? 1 : -1) * (0.75 - inverse_size_ / 2));
  }

  void try_at(Stage stage, double reach) {
    simplex_.reflect(order_.worst, reach, trial_);
    stage_ = stage;
  }

  void accept(std::span<const float> point, double loss) {
    simplex_.replace(order_.worst, point, loss);
    begin_step();
  }

  /// The same simplex would only collapse the same way, so its size and shape are random.
  void restart() {
    Noise noise(seed_, restarts_++, 0);
    float size = 0;
    noise.normal({&size, 1});
    size = std::exp(size);
    noise.normal(trial_);
    for (Index i = 0; i < std::ssize(trial_); ++i)
      trial_[i] = std::copysign(size * first_steps_[i], trial_[i]);
    simplex_.rebuild(order_.best, trial_);
    score_vertices();
  }

  /// All but vertex 0, which is the best.
  void score_vertices() {
    stage_ = Stage::vertices;
    scored_ = 1;
    order_.best = 0;
  }

  std::uint64_t seed_;
  Index generation_size_;
  double tolerance_;
  bool drifts_;
  CandidateWeights candidates_;
  Simplex simplex_;
  double inverse_size_;
  std::vector<float> first_steps_;
  std::vector<float> reflected_;
  std::vector<float> trial_;
  double reflected_loss_ = 0;
  Simplex::Order order_;
  Stage stage_ = Stage::vertices;
  Index scored_ = 0;       ///< Vertices.
  Index turn_ = 0;         ///< The vertex to ask about again.
  Index evaluations_ = 0;  ///< In this generation.
  Index restarts_ = 0;
};

}  // namespace

std::unique_ptr<Population> make_nelder_mead(const SearchSetup& setup) {
  return std::make_unique<NelderMead>(setup);
}

}  // namespace shoal
