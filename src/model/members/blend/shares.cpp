#include "model/members/blend/shares.h"

#include <algorithm>
#include <cmath>

#include "base/vector_math.h"

namespace shoal {
namespace {

/// For each known target: its weight, and what each candidate gives for it. That is the
/// probability of the true class, or else the error in units of the target's scale.
struct Outcomes {
  Outcomes(const FoldedRows& rows, std::span<const Index> places,
           std::span<const std::vector<double>> answers)
      : given(answers.size()) {
    constexpr Index kMostRows = 50'000;
    const Schema& schema = rows.schema();
    const std::vector<Index> some = some_of(places, kMostRows);
    const Index width = schema.answers();
    for (Index t = 0, first = 0; t < std::ssize(schema.targets);
         first += schema.targets[t++].answers()) {
      const bool has_classes = !schema.targets[t].classes.empty();
      const PointTransform transform{schema.targets[t].transform.value_or(Transform::none)};
      const double factor = rows.scaling().targets[t].factor();
      for (const Index row : some) {
        const double truth = rows.encoder().fitted_targets()[t][rows.rows()[row]];
        if (std::isnan(truth)) continue;
        const Index place = row * width + first + (has_classes ? static_cast<Index>(truth) : 0);
        if (std::ranges::any_of(answers, [&](const auto& own) { return std::isnan(own[place]); }))
          continue;
        weights.push_back(rows.weights()[row]);
        for (std::size_t k = 0; k < answers.size(); ++k) {
          const double answer = answers[k][place];
          given[k].push_back(static_cast<float>(
              has_classes ? answer : (transform.apply(answer) - truth) * factor));
        }
      }
    }
  }

  std::vector<float> weights;
  std::vector<std::vector<float>> given;
};

}  // namespace

std::vector<double> choose_shares(const FoldedRows& rows, std::span<const Index> places, Loss loss,
                                  std::span<const std::vector<double>> answers) {
  const Outcomes outcomes(rows, places, answers);
  std::vector<double> counts(answers.size());
  std::vector<float> sums(outcomes.weights.size());
  float total = 0;
  const auto add = [&](Index k) {
    ++counts[k];
    ++total;
    std::ranges::transform(sums, outcomes.given[k], sums.begin(), std::plus());
  };
  const bool is_absolute = loss == Loss::mae || loss == Loss::huber;
  std::vector<float> terms(sums.size());
  const auto loss_with = [&](Index k) {
    static constexpr float kLeastProbability = 1e-15F;
    const float share = 1 / (total + 1);
    const auto set_terms = [&](const auto& of_mean) {
      std::ranges::transform(sums, outcomes.given[k], terms.begin(),
                             [&](float sum, float own) { return of_mean((sum + own) * share); });
    };
    if (is_for_classes(loss)) {
      set_terms([](float mean) { return std::max(mean, kLeastProbability); });
      take_logs(terms);
    } else {
      set_terms([=](float mean) { return is_absolute ? std::abs(mean) : mean * mean; });
    }
    const double sum = dot_product(outcomes.weights, terms);
    // As a negative log-likelihood, to which the nets' share is added.
    const auto count = static_cast<double>(sums.size());
    const double likelihood =
        is_for_classes(loss) ? -sum : count * std::log(sum) / (is_absolute ? 1 : 2);
    return likelihood + 1 - (counts[0] + (k == 0 ? 1 : 0)) * share;
  };
  if (sums.empty()) {
    for (Index k = 1; k < std::ssize(answers); ++k) add(k);
  }
  constexpr float kSteps = 20;
  while (total < kSteps && !sums.empty()) {
    std::vector<double> losses(answers.size());
    for (Index k = 0; k < std::ssize(losses); ++k) losses[k] = loss_with(k);

    add(std::ranges::min_element(losses) - losses.begin());
  }
  for (double& count : counts) count /= total;
  return counts;
}

}  // namespace shoal
