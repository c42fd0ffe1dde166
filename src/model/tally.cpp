#include "model/tally.h"

#include <algorithm>
#include <cmath>

namespace shoal {

void Tally::add(Task task, double truth, double row_weight, std::span<const double> answers,
                std::span<const double> trivial) {
  const auto add_to = [&](Sums& sums, std::span<const double> given) {
    if (task == Task::regression) {
      const double error = given.front() - truth;
      sums[0] += row_weight * error * error;
      sums[1] += row_weight * std::abs(error);
      return;
    }
    constexpr double kLeastProbability = 1e-15;
    const auto label = static_cast<Index>(truth);
    sums[0] += best_class(given) == label ? row_weight : 0;
    sums[1] -= row_weight * std::log(std::max(label >= 0 ? given[label] : 0, kLeastProbability));
  };
  weight += row_weight;
  if (task == Task::classification && truth >= 0)
    ++confusion[{static_cast<Index>(truth), best_class(answers)}];
  add_to(model, answers);
  add_to(baseline, trivial);
}

Tally& Tally::operator+=(const Tally& other) {
  weight += other.weight;
  for (const auto& [classes, rows] : other.confusion) confusion[classes] += rows;
  for (std::size_t i = 0; i < model.size(); ++i) {
    model[i] += other.model[i];
    baseline[i] += other.baseline[i];
  }
  return *this;
}

Tally::Sums Tally::scores(Task task, const Sums& sums) const {
  if (weight == 0) return {std::nan(""), std::nan("")};
  return {task == Task::regression ? std::sqrt(sums[0] / weight) : sums[0] / weight,
          sums[1] / weight};
}

Score& Score::operator+=(const Score& other) {
  rows += other.rows;
  targets.resize(std::max(targets.size(), other.targets.size()));
  for (std::size_t i = 0; i < other.targets.size(); ++i) targets[i] += other.targets[i];
  return *this;
}

double Score::relative(int metric) const {
  double sum = 0;
  for (const Tally& tally : targets) {
    sum += tally.model[metric] / (tally.baseline[metric] > 0 ? tally.baseline[metric] : 1);
  }
  return sum / static_cast<double>(targets.size());
}

Index best_class(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace shoal
