#include "model/table/error_quantiles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace shoal {
namespace {

constexpr double kScoreStep = 0.25;
constexpr double kLowestScore = -kScoreStep * (ErrorQuantiles::kLevels - 1) / 2;
constexpr Index kLeastErrors = 3;
constexpr double kLeastBinRows = 25;
constexpr double kMostBins = 16;
/// With so many rows in a bin, its own quantiles count as much as those of all the rows.
constexpr double kRowsForOwnShape = 100;

struct HeldOutError {
  double prediction;
  double error;
  double weight;
};
using HeldOutErrors = std::span<HeldOutError>;

double total_weight(HeldOutErrors errors) {
  double sum = 0;
  for (const HeldOutError& one : errors) sum += one.weight;
  return sum;
}

/// The number of equal rows that would tell as much.
double effective_rows(HeldOutErrors errors) {
  const double total = total_weight(errors);
  double squares = 0;
  for (const HeldOutError& one : errors) squares += (one.weight / total) * (one.weight / total);
  return 1 / squares;
}

/// Sorts them by prediction, and cuts them into bins of about equal weight. Equal predictions stay
/// together.
std::vector<HeldOutErrors> cut_into_bins(HeldOutErrors errors) {
  std::stable_sort(errors.begin(), errors.end(),
                   [](const auto& a, const auto& b) { return a.prediction < b.prediction; });
  const double rows = effective_rows(errors);
  const double count =
      std::floor(std::clamp(std::min(rows / kLeastBinRows, std::cbrt(rows)), 1.0, kMostBins));
  const double total = total_weight(errors);
  std::vector<HeldOutErrors> bins;
  Index first = 0;
  double before = 0;
  double sum = 0;
  for (Index i = 1; i < std::ssize(errors); ++i) {
    sum += errors[i - 1].weight;
    if (sum - before < total / count || total - sum < total / count / 2 ||
        errors[i].prediction == errors[i - 1].prediction)
      continue;
    bins.push_back(errors.subspan(first, i - first));
    first = i;
    before = sum;
  }
  bins.push_back(errors.subspan(first));
  return bins;
}

double median_prediction(HeldOutErrors bin) {
  double left = total_weight(bin) / 2;
  for (const HeldOutError& one : bin) {
    left -= one.weight;
    if (left <= 0) return one.prediction;
  }
  return bin.back().prediction;
}

/// The squared mean of the errors' roots, which a few large ones hardly move.
double usual_size(HeldOutErrors errors) {
  double sum = 0;
  for (const HeldOutError& one : errors) sum += one.weight * std::sqrt(std::abs(one.error));
  return std::pow(sum / total_weight(errors), 2);
}

/// Each bin's scale, shrunk toward a common one as far as chance explains their differences.
/// Returns how much wider new errors are than these, which the scales were fitted to.
double fit_scales(HeldOutErrors errors, std::span<const HeldOutErrors> bins, ErrorQuantiles& fit) {
  // The variance of the logarithm of usual_size() of n errors is about this over n.
  constexpr double kNoise = 0.9;
  constexpr double kLeastShare = 1e-6;
  const double pooled = usual_size(errors);
  const auto count = static_cast<double>(bins.size());
  double mean = 0;
  double noise = 0;
  for (const HeldOutErrors bin : bins) {
    fit.predictions.push_back(median_prediction(bin));
    fit.scales.push_back(pooled > 0 ? std::log(std::max(usual_size(bin), kLeastShare * pooled))
                                    : 0);
    mean += fit.scales.back() / count;
    noise += kNoise / effective_rows(bin) / count;
  }
  double squares = 0;
  for (const double scale : fit.scales) squares += (scale - mean) * (scale - mean);
  const double kept = squares > 0 ? std::max(0.0, 1 - noise * (count - 1) / squares) : 0;
  for (double& scale : fit.scales) scale = std::exp(mean + kept * (scale - mean));
  return 1 + kept * noise;
}

/// Where a prediction lies among two or more: after which, and what share of the way to the next.
std::pair<Index, double> place_among(std::span<const double> predictions, double prediction) {
  const Index below = std::upper_bound(predictions.begin() + 1, predictions.end() - 1, prediction) -
                      predictions.begin() - 1;
  return {below, (prediction - predictions[below]) / (predictions[below + 1] - predictions[below])};
}

double scale_at(const ErrorQuantiles& fit, double prediction) {
  const Index last = std::ssize(fit.scales) - 1;
  if (last == 0) return fit.scales.front();
  const auto [below, share] = place_among(fit.predictions, prediction);
  if (share >= 0 && share <= 1) return std::lerp(fit.scales[below], fit.scales[below + 1], share);
  // Beyond the outer bins it goes on along the line from the middle one, but never far down.
  constexpr double kLeastShare = 0.5;
  const Index end = share < 0 ? 0 : last;
  const Index middle = share < 0 ? (last + 1) / 2 : last / 2;
  const double slope =
      (fit.scales[end] - fit.scales[middle]) / (fit.predictions[end] - fit.predictions[middle]);
  return std::max(fit.scales[end] + slope * (prediction - fit.predictions[end]),
                  kLeastShare * fit.scales[end]);
}

/// Sorts the errors by size. The kth of n is the quantile at k / (n + 1), since a new error falls
/// below it with that chance. Beyond the outer ones, the tails are taken to be exponential.
std::array<double, ErrorQuantiles::kLevels> quantiles_of(HeldOutErrors errors) {
  std::stable_sort(errors.begin(), errors.end(),
                   [](const auto& a, const auto& b) { return a.error < b.error; });
  const double rows = effective_rows(errors);
  const double total = total_weight(errors);
  std::vector<double> levels;
  levels.reserve(errors.size());
  double sum = 0;
  for (const HeldOutError& one : errors) {
    levels.push_back(((sum + one.weight / 2) / total * rows + 0.5) / (rows + 1));
    sum += one.weight;
  }
  const Index last = std::ssize(errors) - 1;
  const Index tail = std::min(last, static_cast<Index>(std::ceil(std::sqrt(rows))));
  double low_decay = 0;
  double high_decay = 0;
  for (Index i = 0; i < tail; ++i) {
    low_decay += (errors[tail].error - errors[i].error) / static_cast<double>(tail);
    high_decay += (errors[last - i].error - errors[last - tail].error) / static_cast<double>(tail);
  }

  std::array<double, ErrorQuantiles::kLevels> quantiles{};
  for (Index i = 0; i < ErrorQuantiles::kLevels; ++i) {
    const double z = kLowestScore + kScoreStep * static_cast<double>(i);
    const double level = std::erfc(-z / std::numbers::sqrt2) / 2;
    if (level <= levels.front()) {
      quantiles[i] = errors.front().error - low_decay * std::log(levels.front() / level);
    } else if (level >= levels.back()) {
      quantiles[i] = errors.back().error + high_decay * std::log((1 - levels.back()) / (1 - level));
    } else {
      const auto [below, share] = place_among(levels, level);
      quantiles[i] = std::lerp(errors[below].error, errors[below + 1].error, share);
    }
  }
  return quantiles;
}

void fit_errors(HeldOutErrors errors, ErrorQuantiles& fit) {
  const std::vector<HeldOutErrors> bins = cut_into_bins(errors);
  const double widening = fit_scales(errors, bins, fit);
  for (HeldOutError& one : errors) one.error *= widening / scale_at(fit, one.prediction);

  std::vector<HeldOutError> all(errors.begin(), errors.end());
  const auto pooled = quantiles_of(all);
  if (effective_rows(errors) < kRowsForOwnShape * static_cast<double>(bins.size())) {
    for (const double quantile : pooled) fit.quantiles.push_back(static_cast<float>(quantile));
    return;
  }
  for (const HeldOutErrors bin : bins) {
    const auto own = quantiles_of(bin);
    const double rows = effective_rows(bin);
    for (Index i = 0; i < ErrorQuantiles::kLevels; ++i) {
      fit.quantiles.push_back(
          static_cast<float>(std::lerp(pooled[i], own[i], rows / (rows + kRowsForOwnShape))));
    }
  }
}

}  // namespace

double ErrorQuantiles::at(double prediction, double z) const {
  if (empty() || std::isnan(prediction)) return std::nan("");
  const double steps = (z - kLowestScore) / kScoreStep;
  const Index level = std::clamp<Index>(static_cast<Index>(steps), 0, kLevels - 2);
  const auto of_bin = [&](Index bin) {
    return std::lerp(static_cast<double>(quantiles[bin * kLevels + level]),
                     static_cast<double>(quantiles[bin * kLevels + level + 1]),
                     steps - static_cast<double>(level));
  };
  double error = of_bin(0);
  if (std::ssize(quantiles) > kLevels) {
    const auto [below, share] = place_among(predictions, prediction);
    error = std::lerp(of_bin(below), of_bin(below + 1), std::clamp(share, 0.0, 1.0));
  }
  const double value = prediction + scale_at(*this, prediction) * error;
  return was_negative ? value : std::max(value, 0.0);
}

bool ErrorQuantiles::is_valid() const {
  const Index bins = std::ssize(predictions);
  return std::ssize(scales) == bins &&
         (std::ssize(quantiles) == bins * kLevels || std::ssize(quantiles) == kLevels) &&
         std::ranges::adjacent_find(predictions, std::greater_equal()) == predictions.end();
}

bool has_error_quantiles(const Schema& schema) {
  return schema.task == Task::regression && schema.goal == Goal::fit && !schema.forecasts();
}

std::vector<ErrorQuantiles> fit_error_quantiles(const Encoder& encoder, std::span<const Index> rows,
                                                std::span<const double> answers) {
  if (!has_error_quantiles(encoder.schema())) return {};
  const Index width = encoder.schema().answers();
  std::vector<ErrorQuantiles> fits(width);
  std::vector<HeldOutError> errors;
  for (Index t = 0; t < width; ++t) {
    errors.clear();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const double truth = encoder.target(t, rows[i]);
      const double prediction = answers[i * width + t];
      const double weight = encoder.weight(rows[i]);
      fits[t].was_negative = fits[t].was_negative || truth < 0;
      if (weight > 0 && std::isfinite(truth - prediction))
        errors.push_back({prediction, truth - prediction, weight});
    }
    if (std::ssize(errors) >= kLeastErrors) fit_errors(errors, fits[t]);
  }
  return fits;
}

}  // namespace shoal
