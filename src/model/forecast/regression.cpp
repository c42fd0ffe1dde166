#include "model/forecast/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/statistics.h"
#include "base/vector_math.h"
#include "optim/cholesky.h"

namespace shoal {
namespace {

/// For each step, the sum of itself and its neighbours, which are `lag` apart.
std::vector<double> sum_neighbours(std::span<const double> terms, Index lag,
                                   Regression::Neighbours neighbours) {
  const Index count = std::ssize(terms);
  const bool around = neighbours == Regression::Neighbours::around;
  std::vector<double> sums(count);
  for (Index shift = (around ? -4 : -8) * lag; shift <= (around ? 4 : 0) * lag; shift += lag) {
    const Index end = std::min(count, count - shift);
    for (Index step = std::max<Index>(0, -shift); step < end; ++step)
      sums[step] += terms[step + shift];
  }
  return sums;
}

/// Takes from the columns the mean of their neighbours. Only the steps that are `known` count.
void subtract_neighbours(std::span<std::vector<double>> columns, std::span<const double> known,
                         Index lag, Regression::Neighbours neighbours) {
  const std::vector<double> counts = sum_neighbours(known, lag, neighbours);
  for (std::vector<double>& column : columns) {
    column.resize(known.size());
    for (std::size_t step = 0; step < known.size(); ++step)
      column[step] = known[step] == 0 ? 0 : column[step];
    const std::vector<double> sums = sum_neighbours(column, lag, neighbours);
    for (std::size_t step = 0; step < known.size(); ++step)
      column[step] -= sums[step] / std::max(1.0, counts[step]);
  }
}

/// x, where (matrix + diag(ridge)) x = sums; and the diagonal of that matrix's inverse.
struct Solution {
  Solution(std::vector<double> matrix, std::span<const double> ridge, std::vector<double> sums)
      : x(std::move(sums)), factor(std::move(matrix)) {
    const Index size = std::ssize(x);
    for (Index i = 0; i < size; ++i) factor[i * size + i] += ridge[i] + 1e-9 * factor[i * size + i];
    is_sound = factorise(factor, size);
    is_sound ? solve_factorised(factor, x) : static_cast<void>(std::ranges::fill(x, 0));
  }

  [[nodiscard]] double variance(Index place) const {
    std::vector<double> unit(x.size());
    unit[place] = 1;
    if (is_sound) solve_factorised(factor, unit);
    return unit[place];
  }

  std::vector<double> x;
  std::vector<double> factor;
  bool is_sound = false;
};

/// The coefficients, each less what chance could give. A weak one is shrunk more in each round, so
/// that of regressors which repeat each other some are kept (MacKay's relevance determination).
std::vector<double> beyond_chance(const std::vector<double>& products,
                                  const std::vector<double>& sums, double noise) {
  constexpr double kChance = 3;  // A squared t statistic.
  constexpr double kDropped = 1e30;
  std::vector<double> ridge(sums.size(), noise);
  for (int round = 0; round < 12; ++round) {
    const Solution fit(products, ridge, sums);
    for (Index i = 0; i < std::ssize(ridge); ++i) {
      const double determined = ridge[i] < kDropped ? 1 - ridge[i] * fit.variance(i) : 0;
      ridge[i] = determined > 0.01
                     ? std::min(kDropped, kChance * noise * determined / (fit.x[i] * fit.x[i]))
                     : kDropped;
    }
  }
  std::vector<double> kept = Solution(products, ridge, sums).x;
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = ridge[i] < kDropped ? kept[i] : 0;
  return kept;
}

}  // namespace

Regression::Regression(std::span<const double> values,
                       std::span<const std::vector<double>> regressors, Index season,
                       Neighbours neighbours) {
  const Index count = std::ssize(values);
  const Index size = std::ssize(regressors);
  std::vector<std::vector<double>> columns(regressors.begin(), regressors.end());
  columns.emplace_back(values.begin(), values.end());
  std::vector<double> has_value(count);
  for (Index step = 0; step < count; ++step) has_value[step] = std::isnan(values[step]) ? 0 : 1;
  const bool is_seasonal = season > 1 && 3 * season < 2 * count;
  if (is_seasonal) subtract_neighbours(columns, has_value, season, neighbours);
  // Whole seasons away, the level has moved on.
  if (!is_seasonal || (season > 24 && neighbours == Neighbours::around))
    subtract_neighbours(columns, has_value, 1, neighbours);
  for (std::vector<double>& column : columns) {
    std::size_t kept = 0;
    for (Index step = 0; step < count; ++step) {
      if (has_value[step] != 0) column[kept++] = column[step];
    }
    column.resize(kept);
  }
  const std::vector<double>& targets = columns.back();
  const Index known = std::ssize(targets);
  products_.assign(size * size, 0);
  sums_.assign(size, 0);
  if (known < 4) return;

  std::vector<double> weights(known);
  std::vector<double> weighted(known);
  std::vector<double> errors(known);
  std::vector<double> sizes(known);
  double limit = HUGE_VAL;
  for (int pass = 0; pass < 4; ++pass) {
    for (Index row = 0; row < known; ++row)
      weights[row] = std::min(1.0, limit / std::abs(errors[row]));
    for (Index i = 0; i < size; ++i) {
      std::ranges::transform(weights, columns[i], weighted.begin(), std::multiplies());
      sums_[i] = dot_product(weighted, targets);
      for (Index j = 0; j <= i; ++j) products_[i * size + j] = dot_product(weighted, columns[j]);
    }
    const std::vector<double> own = Solution(products_, std::vector(size, 1e-3), sums_).x;
    errors = targets;
    for (Index i = 0; i < size; ++i) {
      std::ranges::transform(
          errors, columns[i], errors.begin(),
          [factor = own[i]](double error, double x) { return error - factor * x; });
    }
    std::ranges::transform(errors, sizes.begin(), [](double error) { return std::abs(error); });
    error_ = std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(known);
    // Where most rows are exact, such as rare counts, the others must still count.
    limit = std::max(2 * median_of(sizes), error_) + 1e-9;
  }
  double squares = 1e-18;
  double neighbouring = 0;
  double last = 0;
  for (const double error : errors) {
    const double kept = std::clamp(error, -limit, limit);
    squares += kept * kept;
    neighbouring += kept * std::exchange(last, kept);
  }
  const double repeat = std::clamp(neighbouring / squares, 0.0, 0.95);
  noise_ = 1.5 * squares / static_cast<double>(std::max(known - size, known / 4)) * (1 + repeat) /
           (1 - repeat);
}

std::vector<double> Regression::coefficients(const CoefficientPrior& prior) const {
  const std::vector<double> usual = posterior(prior);
  CoefficientPrior wide = prior;
  for (std::size_t i = 0; i < usual.size(); ++i) wide.variances[i] += std::pow(prior.means[i], 2);
  const std::vector<double> own = posterior(wide);
  const auto free = std::ranges::count_if(prior.means, [](double mean) { return mean != 0; });
  const double chance = 20 + 3 * static_cast<double>(free);
  return misfit(usual) - misfit(own) > chance * (noise_ + 1e-12) ? own : usual;
}

double Regression::misfit(std::span<const double> coefficients) const {
  const Index size = std::ssize(coefficients);
  double sum = 0;
  for (Index i = 0; i < size; ++i) {
    const double* row = &products_[i * size];
    const double before = std::inner_product(row, row + i, coefficients.begin(), 0.0);
    sum += coefficients[i] * (row[i] * coefficients[i] + 2 * before - 2 * sums_[i]);
  }
  return sum;
}

std::vector<double> Regression::posterior(const CoefficientPrior& prior) const {
  std::vector<double> ridge;
  std::vector<double> sums = sums_;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    ridge.push_back((noise_ + 1e-12) / (prior.variances[i] + 1e-12));
    sums[i] += ridge[i] * prior.means[i];
  }
  std::vector<double> own = Solution(products_, ridge, sums).x;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (prior.variances[i] == 0 && prior.means[i] == 0) own[i] = 0;
  }
  return own;
}

CoefficientPrior Regression::pool(std::span<const Regression> all, Index regressors) {
  std::vector<double> products(regressors * regressors);
  std::vector<double> sums(regressors);
  double noise = 1e-18;
  for (const Regression& one : all) {
    std::ranges::transform(products, one.products_, products.begin(), std::plus());
    std::ranges::transform(sums, one.sums_, sums.begin(), std::plus());
    noise += one.noise_ / static_cast<double>(all.size());
  }
  const Solution together(products, std::vector(regressors, noise), sums);
  CoefficientPrior prior{beyond_chance(products, sums, noise), std::vector<double>(regressors)};

  // How far the series lie apart is what their own fits show beyond their noise.
  std::vector<double> precisions(regressors);
  for (const Regression& one : all.size() > 1 ? all : all.first(0)) {
    std::vector<double> drawn = one.sums_;
    for (Index i = 0; i < regressors; ++i) drawn[i] += 1e-4 * together.x[i];
    const Solution own(one.products_, std::vector(regressors, 1e-4), drawn);
    for (Index i = 0; i < regressors; ++i) {
      const double variance = own.variance(i) * one.noise_;
      if (one.products_[i * regressors + i] == 0 || variance == 0) continue;
      const double precision = 1 / (variance + together.x[i] * together.x[i] / 4 + 1e-4);
      prior.variances[i] += precision * (std::pow(own.x[i] - together.x[i], 2) - 2 * variance);
      precisions[i] += precision;
    }
  }
  for (Index i = 0; i < regressors; ++i) {
    prior.variances[i] =
        precisions[i] > 0 ? 0.6 * std::max(0.0, prior.variances[i] / precisions[i]) : 0;
  }
  return prior;
}

}  // namespace shoal
