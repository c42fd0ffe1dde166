#include "model/table/metric_sums.h"

#include <algorithm>
#include <cmath>

#include "nn/architecture.h"

namespace shoal {
namespace {

double loss_from(const Schema& schema, const MetricSums& tally, const MetricSums::Sums& sums,
                 bool absolute) {
  if (schema.goal == Goal::sharpe) return std::exp(-sharpe_ratio(tally.weight, sums[0], sums[1]));
  if (schema.goal == Goal::accuracy) return tally.weight - sums[0];
  if (schema.task == Task::ctc) return sums[0];
  return sums[absolute || schema.task == Task::classification ? 1 : 0];
}

}  // namespace

std::array<std::string_view, 2> metric_names(const Schema& schema) {
  if (schema.goal == Goal::sharpe) return {"sharpe", "mean_return"};
  if (schema.task == Task::ctc) return {"token_error_rate", "transcript_error_rate"};
  if (schema.task == Task::regression)
    return {schema.goal == Goal::accuracy ? "accuracy" : "rmse", "mae"};
  return {"accuracy", "log_loss"};
}

void MetricSums::add(const Schema& schema, double truth, double row_weight,
                     std::span<const double> answers, std::span<const double> trivial) {
  const auto add_to = [&](Sums& sums, std::span<const double> given) {
    if (schema.goal == Goal::sharpe) {
      const double gain = given.front() * truth;
      sums[0] += row_weight * gain;
      sums[1] += row_weight * gain * gain;
      return;
    }
    if (schema.task == Task::regression) {
      const double error = given.front() - truth;
      const bool agrees = (given.front() > schema.threshold) == (truth > schema.threshold);
      sums[0] += row_weight *
                 (schema.goal == Goal::accuracy ? static_cast<double>(agrees) : error * error);
      sums[1] += row_weight * std::abs(error);
      return;
    }
    constexpr double kLeastProbability = 1e-15;
    const auto label = static_cast<Index>(truth);
    sums[0] += best_class(given) == label ? row_weight : 0;
    sums[1] -= row_weight * std::log(std::max(label >= 0 ? given[label] : 0, kLeastProbability));
  };
  weight += row_weight;
  if (schema.task == Task::classification && truth >= 0)
    ++confusion[{static_cast<Index>(truth), best_class(answers)}];
  add_to(model, answers);
  add_to(baseline, trivial);
}

void MetricSums::add_transcript(Index tokens, double row_weight, const Edits& own,
                                const Edits& trivial) {
  const auto add_to = [&](Sums& sums, double errors) {
    sums[0] += row_weight * errors;
    sums[1] += errors > 0 ? row_weight : 0;
  };
  weight += row_weight * static_cast<double>(tokens);
  transcripts += row_weight;
  edits.add(own, row_weight);
  add_to(model, own.total());
  add_to(baseline, trivial.total());
}

MetricSums& MetricSums::operator+=(const MetricSums& other) {
  weight += other.weight;
  transcripts += other.transcripts;
  edits.add(other.edits);
  for (const auto& [classes, rows] : other.confusion) confusion[classes] += rows;
  for (std::size_t i = 0; i < model.size(); ++i) {
    model[i] += other.model[i];
    baseline[i] += other.baseline[i];
  }
  return *this;
}

MetricSums::Sums MetricSums::scores(const Schema& schema, const Sums& sums) const {
  if (transcripts > 0) return {weight > 0 ? sums[0] / weight : std::nan(""), sums[1] / transcripts};
  if (weight == 0) return {std::nan(""), std::nan("")};
  if (schema.goal == Goal::sharpe)
    return {sharpe_ratio(weight, sums[0], sums[1]), sums[0] / weight};
  return {schema.task == Task::regression && schema.goal == Goal::fit ? std::sqrt(sums[0] / weight)
                                                                      : sums[0] / weight,
          sums[1] / weight};
}

Score& Score::operator+=(const Score& other) {
  rows += other.rows;
  targets.resize(std::max(targets.size(), other.targets.size()));
  for (std::size_t i = 0; i < other.targets.size(); ++i) targets[i] += other.targets[i];
  return *this;
}

double Score::relative(const Schema& schema, bool absolute) const {
  double sum = 0;
  for (const MetricSums& tally : targets) {
    const double baseline = loss_from(schema, tally, tally.baseline, absolute);
    sum += loss_from(schema, tally, tally.model, absolute) / (baseline > 0 ? baseline : 1);
  }
  return sum / static_cast<double>(targets.size());
}

bool Score::beats_baseline(const Schema& schema) const {
  const auto has_room = [&](const MetricSums& tally) {
    return loss_from(schema, tally, tally.baseline, false) > 0;
  };
  return std::ranges::any_of(targets, has_room) && relative(schema) < 1;
}

Index best_class(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace shoal
