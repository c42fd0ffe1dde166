#include <algorithm>
#include <cmath>

#include "optim/cholesky.h"
#include "optim/descent.h"
#include "optim/line_search.h"

namespace shoal {
namespace {

/// Levenberg-Marquardt, with Nielsen's (1999) damping. That follows how well a step kept its
/// promise, and on small nets ends at a fifth of the loss that factors of ten do.
class Levenberg final : public Descent {
 public:
  Levenberg(Objective& objective, std::span<const float> start)
      : objective_(objective),
        size_(std::ssize(start)),
        here_(objective, {start.begin(), start.end()}),
        curvature_(size_ * size_) {}

  bool step() override {
    constexpr double kLeastDamping = 1e-12;
    constexpr double kMostDamping = 1e10;
    if (!std::isfinite(here_.loss) || dot(here_.gradient, here_.gradient) == 0) return false;
    objective_.curvature(here_.weights, curvature_);
    double unit = 0;
    for (Index i = 0; i < size_; ++i) unit = std::max(unit, curvature_[i * size_ + i]);
    for (double rise = 2; damping_ < kMostDamping; rise *= 2) {
      if (const auto gain = try_step(damping_ * unit)) {
        damping_ *= std::max(1.0 / 3, 1 - std::pow(2 * *gain - 1, 3));
        damping_ = std::max(damping_, kLeastDamping);
        return true;
      }
      damping_ *= rise;
    }
    return false;
  }

  [[nodiscard]] std::span<const float> weights() const override { return here_.weights; }
  [[nodiscard]] double loss() const override { return here_.loss; }
  void serialize(Archive& archive) override { archive(here_, damping_); }

 private:
  /// Moves if that lowers the loss, and returns the share of the expected fall that it got.
  std::optional<double> try_step(double ridge) {
    factor_ = curvature_;
    for (Index i = 0; i < size_; ++i) factor_[i * size_ + i] += ridge;
    if (!factorise(factor_, size_)) return std::nullopt;
    std::vector<double> uphill(here_.gradient.begin(), here_.gradient.end());
    solve_factorised(factor_, uphill);
    Iterate next(objective_, moved(here_.weights, -1, uphill));
    const double fall = here_.loss - next.loss;
    if (fall <= 0) return std::nullopt;
    const double expected = (dot(uphill, here_.gradient) + ridge * dot(uphill, uphill)) / 2;
    here_ = std::move(next);
    return fall / expected;
  }

  Objective& objective_;
  Index size_;
  Iterate here_;
  std::vector<double> curvature_;
  std::vector<double> factor_;
  double damping_ = 0.003;  ///< As a share of the curvature's largest entry.
};

}  // namespace

std::unique_ptr<Descent> make_levenberg(Objective& objective, std::span<const float> start) {
  return std::make_unique<Levenberg>(objective, start);
}

}  // namespace shoal
