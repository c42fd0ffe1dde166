#include "api/report/verdict.h"

#include <cmath>

#include <fmt/ranges.h>

#include "base/text.h"

namespace shoal {
namespace {

/// How the model's loss stands to a rival's.
struct LossGap {
  /// A gap below `least`, as a share of the rival's loss, is never clear.
  LossGap(const PairedLosses& losses, bool is_squared, double least) {
    // More than the usual two, since the rows that are scored also chose the epoch.
    constexpr double kStandardErrors = 2.5;
    constexpr Index kLeastRowsToJudge = 5;
    const double ratio = losses.model == losses.rival ? 1 : losses.model / losses.rival;
    gain = 1 - (is_squared ? std::sqrt(ratio) : ratio);
    if (losses.rows < kLeastRowsToJudge || std::abs(gain) < least) return;
    const auto rows = static_cast<double>(losses.rows);
    const double difference = losses.rival - losses.model;
    const double variance = (losses.squares - difference * difference / rows) * rows / (rows - 1);
    const double needed = kStandardErrors * (1 + 2 / (rows - 1));  // Nearly as Student's t grows.
    // A rival's errors may be so uneven that no gain would pass that test.
    constexpr Index kManyRows = 100;
    constexpr double kOverwhelming = 0.25;
    is_clear = difference * difference > needed * needed * variance ||
               (losses.rows >= kManyRows && ratio < kOverwhelming);
  }

  /// Whether it would matter, if more rows bore it out.
  [[nodiscard]] bool is_large() const { return std::abs(gain) >= 0.05; }

  /// Such as "41% less".
  [[nodiscard]] std::string text() const {
    if (gain > 0.99) return "over 99% less";
    if (gain < -9.99) return "far more";
    const double percent = 100 * std::abs(gain);
    return fmt::format("{:.{}f}% {}", percent, percent < 0.95 ? 1 : 0, gain > 0 ? "less" : "more");
  }

  double gain = 0;
  bool is_clear = false;
};

/// What follows "The model".
std::string judge_target(const Schema& schema, const LossGap& baseline,
                         const std::optional<LossGap>& linear) {
  const bool fits_values = schema.task == Task::regression && schema.goal == Goal::fit;
  const std::string_view rival = fits_values ? "the mean" : "the baseline";
  const std::string loss = fmt::format("{}{}", schema.weighs_classes() ? "class-weighted " : "",
                                       fits_values                     ? "RMSE"
                                       : schema.goal == Goal::accuracy ? "error"
                                                                       : "log loss");
  if (!baseline.is_clear || baseline.gain < 0) {
    if (baseline.is_clear)
      return fmt::format("is worse than {}: it has {} {}", rival, baseline.text(), loss);
    if (baseline.gain > 0 && baseline.is_large()) {
      return fmt::format("is not clearly better than {}: {} {} on these rows may be chance", rival,
                         baseline.text(), loss);
    }
    if (linear && linear->is_clear && linear->gain < 0) {
      return fmt::format("is no better than {}, and has {} {} than a linear model", rival,
                         linear->text(), loss);
    }
    return fmt::format("is no better than {}: the features tell nothing that it could find", rival);
  }
  if (!linear) return fmt::format("has {} {} than {}", baseline.text(), loss, rival);
  if (linear->is_clear) {
    return fmt::format("has {} {} than a linear model, and {} than {}", linear->text(), loss,
                       baseline.text(), rival);
  }
  return fmt::format("is {} a linear model, and has {} {} than {}",
                     !linear->is_large() ? "about as good as"
                     : linear->gain > 0  ? "not clearly better than"
                                         : "not clearly worse than",
                     baseline.text(), loss, rival);
}

}  // namespace

std::string TableVerdict::text() const {
  return fmt::format("{}", fmt::join(sentences, " "));
}

TableVerdict table_verdict(const Schema& schema, const Score& score) {
  const bool is_squared = schema.task == Task::regression && schema.goal == Goal::fit;
  TableVerdict verdict;
  std::size_t wins = 0;
  for (std::size_t t = 0; t < score.targets.size(); ++t) {
    const MetricSums& sums = score.targets[t];
    // A baseline that makes no errors leaves nothing to find.
    if (!(sums.against_baseline.rival > 0)) continue;
    const LossGap baseline(sums.against_baseline, is_squared, 0.001);
    std::optional<LossGap> linear;
    if (sums.has_linear()) linear.emplace(sums.against_linear, is_squared, 0.01);
    wins += baseline.is_clear && baseline.gain > 0 ? 1 : 0;
    verdict.sentences.push_back(fmt::format(
        "{} model {}.",
        score.targets.size() > 1 ? fmt::format("For {}, the", quote(schema.targets[t].name))
                                 : "The",
        judge_target(schema, baseline, linear)));
  }
  if (!verdict.sentences.empty() && (wins == 0 || wins == verdict.sentences.size()))
    verdict.is_good = wins > 0;
  return verdict;
}

}  // namespace shoal
