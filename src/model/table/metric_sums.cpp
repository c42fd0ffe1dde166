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

std::array<double, 2> metric_terms(const Schema& schema, double truth,
                                   std::span<const double> answers, Index chosen) {
  if (schema.goal == Goal::sharpe) {
    const double gain = answers.front() * truth;
    return {gain, gain * gain};
  }
  if (schema.task == Task::regression) {
    const double error = answers.front() - truth;
    const bool agrees = (answers.front() > schema.threshold) == (truth > schema.threshold);
    return {schema.goal == Goal::accuracy ? static_cast<double>(agrees) : error * error,
            std::abs(error)};
  }
  constexpr double kLeastProbability = 1e-15;
  const auto label = static_cast<Index>(truth);
  return {static_cast<double>(chosen == label),
          -std::log(std::max(label >= 0 ? answers[label] : 0, kLeastProbability))};
}

ClassSums& ClassSums::operator+=(const ClassSums& other) {
  weight += other.weight;
  predicted += other.predicted;
  found += other.found;
  auc_weight += other.auc_weight;
  auc += other.auc;
  baseline_auc += other.baseline_auc;
  linear_auc += other.linear_auc;
  return *this;
}

void PairedLosses::add(double model_loss, double rival_loss) {
  *this += {1, model_loss, rival_loss, (model_loss - rival_loss) * (model_loss - rival_loss)};
}

PairedLosses& PairedLosses::operator+=(const PairedLosses& other) {
  rows += other.rows;
  model += other.model;
  rival += other.rival;
  squares += other.squares;
  return *this;
}

void MetricSums::add(const Schema& schema, const Target& target, double truth, double row_weight,
                     std::span<const double> answers, std::span<const double> trivial,
                     std::span<const double> linear_answers) {
  const auto add_to = [&](Sums& sums, std::span<const double> given, Index chosen) {
    const Sums terms = metric_terms(schema, truth, given, chosen);
    sums[0] += row_weight * terms[0];
    sums[1] += row_weight * terms[1];
  };
  const Index chosen = target.choose_class(answers);
  weight += row_weight;
  add_to(model, answers, chosen);
  add_to(baseline, trivial, std::ranges::max_element(trivial) - trivial.begin());
  if (!linear_answers.empty()) {
    linear_weight += row_weight;
    add_to(linear, linear_answers, target.choose_class(linear_answers));
  }
  if (schema.task != Task::classification) return;
  classes.resize(target.classes.size());
  classes[chosen].predicted += row_weight;
  if (truth < 0) return;
  const auto label = static_cast<Index>(truth);
  ++confusion[{label, chosen}];
  classes[label].weight += row_weight;
  classes[label].found += label == chosen ? row_weight : 0;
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
  for (const auto& [pair, rows] : other.confusion) confusion[pair] += rows;
  classes.resize(std::max(classes.size(), other.classes.size()));
  for (std::size_t i = 0; i < other.classes.size(); ++i) classes[i] += other.classes[i];
  linear_weight += other.linear_weight;
  against_baseline += other.against_baseline;
  against_linear += other.against_linear;
  for (std::size_t i = 0; i < model.size(); ++i) {
    model[i] += other.model[i];
    baseline[i] += other.baseline[i];
    linear[i] += other.linear[i];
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

double MetricSums::mean_auc(double ClassSums::*auc) const {
  double sum = 0;
  double count = 0;
  for (const ClassSums& own : classes) {
    if (own.auc_weight == 0) continue;
    sum += own.*auc / own.auc_weight;
    ++count;
  }
  return count > 0 ? sum / count : std::nan("");
}

Score& Score::operator+=(const Score& other) {
  rows += other.rows;
  targets.resize(std::max(targets.size(), other.targets.size()));
  for (std::size_t i = 0; i < other.targets.size(); ++i) targets[i] += other.targets[i];
  return *this;
}

double Score::relative(const Schema& schema, bool absolute) const {
  if (rows == 0) return std::nan("");
  double sum = 0;
  for (const MetricSums& tally : targets) {
    const PairedLosses losses =
        schema.weighs_classes() && tally.against_baseline.rows > 0
            ? tally.against_baseline
            : PairedLosses{.model = loss_from(schema, tally, tally.model, absolute),
                           .rival = loss_from(schema, tally, tally.baseline, absolute)};
    sum += losses.model / (losses.rival > 0 ? losses.rival : 1);
  }
  return sum / static_cast<double>(targets.size());
}

bool Score::beats_baseline(const Schema& schema) const {
  const auto has_room = [&](const MetricSums& tally) {
    return loss_from(schema, tally, tally.baseline, false) > 0;
  };
  return std::ranges::any_of(targets, has_room) && relative(schema) < 1;
}

}  // namespace shoal
