#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "optim/covariance.h"
#include "optim/ranks.h"
#include "optim/strategy.h"

namespace shoal {
namespace {

/// Above it a full matrix costs more than the nets do, and takes too long to learn.
constexpr Index kMostFullDimensions = 200;

double sum_of_squares(std::span<const float> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// The learning rates of Hansen's tutorial (2016), and for a diagonal Ros and Hansen's (2008).
struct CmaRates {
  CmaRates(double n, double parents, bool diagonal)
      : sigma_path((parents + 2) / (n + parents + 5)),
        damping(1 + sigma_path + 2 * std::max(0.0, std::sqrt((parents - 1) / (n + 1)) - 1)),
        path((4 + parents / n) / (n + 4 + 2 * parents / n)) {
    const double boost = diagonal ? (n + 2) / 3 : 1;
    rank_one = boost * 2 / ((n + 1.3) * (n + 1.3) + parents);
    rank_mu = std::min(1 - rank_one,
                       boost * 2 * (parents - 1.75 + 1 / parents) / ((n + 2) * (n + 2) + parents));
  }

  double sigma_path;
  double damping;
  double path;
  double rank_one;
  double rank_mu;
};

/// CMA-ES. A Cholesky factor stands in for the usual eigenvectors, which cost thirty times as much
/// and search no better (Krause, Arbones and Igel, 2016).
class Cmaes final : public Strategy {
 public:
  explicit Cmaes(const SearchSetup& setup)
      : Strategy(setup, 0.3F),
        full_(dimensions() <= kMostFullDimensions ? std::optional(Covariance(dimensions()))
                                                  : std::nullopt),
        directions_(full_ ? pairs() : 0, dimensions()),
        rates_(static_cast<double>(dimensions()),
               1 / sum_of_squares(better_half_values(2 * pairs())), !full_),
        sigma_path_(dimensions()),
        path_(dimensions()) {
    by_rank = better_half_values(2 * pairs());
  }

  void serialize(Archive& archive) override {
    Strategy::serialize(archive);
    archive(sigma_path_, path_, filled_, staleness_);
    if (full_) archive(*full_);
  }

 private:
  const Vectors& directions() override {
    if (!full_) return normals();
    for_items(pool(), pairs(), dimensions() * dimensions() / 8,
              [&](Index pair) { full_->correlate(normals()[pair], directions_[pair]); });
    return directions_;
  }

  void adapt(std::span<const PairValue> values) override {
    const Moments white = moments(values, normals());
    const std::vector<float> step = full_ ? moments(values, directions_).first : white.first;
    for (Index i = 0; i < dimensions(); ++i) centre[i] += sigma * spread[i] * step[i];

    // The two sides of a pair cancel, so a step's variance is less than independent samples give.
    const double squares = sum_of_squares(by_rank);
    const double variance = squares - (1 - squares) / static_cast<double>(2 * pairs() - 1);
    const auto follow = [&](std::vector<float>& path, double rate, const auto& latest) {
      const double gain = std::sqrt(rate * (2 - rate) / variance);
      for (Index i = 0; i < dimensions(); ++i)
        path[i] = static_cast<float>((1 - rate) * path[i] + gain * latest(i));
    };
    follow(sigma_path_, rates_.sigma_path, [&](Index i) { return white.first[i]; });
    filled_ += rates_.sigma_path * (2 - rates_.sigma_path) * (1 - filled_);
    const auto n = static_cast<double>(dimensions());
    const double expected = std::sqrt(n * filled_) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
    const double length = std::sqrt(sum_of_squares(sigma_path_)) / expected;
    sigma *= static_cast<float>(
        std::exp(std::min(1.0, rates_.sigma_path / rates_.damping * (length - 1))));

    // While sigma is far too small, the path would stretch the matrix in its place.
    const bool steady = length < 1.4 + 2 / (n + 1);
    follow(path_, rates_.path, [&](Index i) { return steady ? spread[i] * step[i] : 0; });
    full_ ? adapt_matrix(values) : adapt_diagonal(white.second);
  }

  [[nodiscard]] double kept() const { return 1 - rates_.rank_one - rates_.rank_mu; }

  void adapt_diagonal(std::span<const float> squares) {
    for (Index i = 0; i < dimensions(); ++i) {
      const double variance = spread[i] * spread[i] * (kept() + rates_.rank_mu * squares[i]);
      spread[i] = static_cast<float>(std::sqrt(variance + rates_.rank_one * path_[i] * path_[i]));
    }
  }

  void adapt_matrix(std::span<const PairValue> values) {
    full_->scale(kept());
    full_->add(rates_.rank_one, path_);
    for (Index pair = 0; pair < pairs(); ++pair) {
      if (values[pair].sum > 0) full_->add(rates_.rank_mu * values[pair].sum, directions_[pair]);
    }
    staleness_ += (1 - kept()) * static_cast<double>(dimensions());
    if (staleness_ < 1) return;
    staleness_ = 0;
    const auto size = static_cast<float>(std::sqrt(full_->refresh()));
    sigma *= size;
    for (float& x : path_) x /= size;
  }

  std::optional<Covariance> full_;
  Vectors directions_;
  CmaRates rates_;
  std::vector<float> sigma_path_;
  std::vector<float> path_;
  double filled_ = 0;     ///< The variance that sigma_path_ would have reached by chance.
  double staleness_ = 0;  ///< How much the matrix has changed since it was factorised.
};

}  // namespace

std::unique_ptr<Population> make_cmaes(const SearchSetup& setup) {
  return std::make_unique<Cmaes>(setup);
}

}  // namespace shoal
