#include <cmath>
#include <deque>

#include "optim/descent.h"
#include "optim/line_search.h"

namespace shoal {
namespace {

/// Limited-memory BFGS (Nocedal, 1980).
class Lbfgs final : public Descent {
 public:
  Lbfgs(Objective& objective, std::span<const float> start)
      : objective_(objective), here_(objective, {start.begin(), start.end()}) {}

  bool step() override {
    if (!std::isfinite(here_.loss)) return false;
    std::optional<Iterate> next = search_line(objective_, here_, direction());
    if (!next && !pairs_.empty()) {
      pairs_.clear();
      next = search_line(objective_, here_, direction());
    }
    if (!next) return false;
    remember(*next);
    here_ = std::move(*next);
    return true;
  }

  [[nodiscard]] std::span<const float> weights() const override { return here_.weights; }
  [[nodiscard]] double loss() const override { return here_.loss; }
  void serialize(Archive& archive) override { archive(here_, pairs_); }

 private:
  static constexpr std::size_t kPairs = 10;

  struct Pair {
    std::vector<float> move;
    std::vector<float> change;  ///< Of the gradient.
    double curvature = 0;       ///< Their product.

    void serialize(Archive& archive) { archive(move, change, curvature); }
  };

  /// With no pairs, the steepest way down, at a length of 1.
  [[nodiscard]] std::vector<double> direction() const {
    std::vector<double> way(here_.gradient.begin(), here_.gradient.end());
    const auto add = [&](double times, const std::vector<float>& values) {
      for (std::size_t i = 0; i < way.size(); ++i) way[i] += times * values[i];
    };
    std::array<double, kPairs> shares{};
    for (Index k = std::ssize(pairs_) - 1; k >= 0; --k) {
      shares[k] = dot(pairs_[k].move, way) / pairs_[k].curvature;
      add(-shares[k], pairs_[k].change);
    }
    const double scale =
        pairs_.empty() ? 1 / std::sqrt(dot(way, way))
                       : pairs_.back().curvature / dot(pairs_.back().change, pairs_.back().change);
    for (double& value : way) value *= -scale;
    for (Index k = 0; k < std::ssize(pairs_); ++k)
      add(-shares[k] - dot(pairs_[k].change, way) / pairs_[k].curvature, pairs_[k].move);
    return way;
  }

  void remember(const Iterate& next) {
    Pair pair{next.weights, next.gradient};
    for (std::size_t i = 0; i < pair.move.size(); ++i) {
      pair.move[i] -= here_.weights[i];
      pair.change[i] -= here_.gradient[i];
    }
    pair.curvature = dot(pair.move, pair.change);
    if (!(pair.curvature > 0)) return;
    if (pairs_.size() == kPairs) pairs_.pop_front();
    pairs_.push_back(std::move(pair));
  }

  Objective& objective_;
  Iterate here_;
  std::deque<Pair> pairs_;
};

}  // namespace

std::unique_ptr<Descent> make_lbfgs(Objective& objective, std::span<const float> start) {
  return std::make_unique<Lbfgs>(objective, start);
}

}  // namespace shoal
