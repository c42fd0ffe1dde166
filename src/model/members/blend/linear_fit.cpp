#include "model/members/blend/linear_fit.h"

#include <algorithm>
#include <numeric>

#include "optim/descent.h"

namespace shoal {
namespace {

class RidgeLoss final : public Objective {
 public:
  RidgeLoss(Device& device, const Architecture& arch, const RowSource& rows,
            std::span<const float> prior, double penalty)
      : device_(device), arch_(arch), rows_(rows), prior_(prior), penalty_(penalty) {}

  double loss(std::span<const float> weights) override {
    return device_.evaluate(arch_, weights, rows_, {}).front() + penalty(weights);
  }

  double gradient(std::span<const float> weights, std::span<float> gradient) override {
    const double loss = device_.gradient(arch_, weights, rows_, gradient);
    for (std::size_t i = 0; i < prior_.size(); ++i)
      gradient[i] += static_cast<float>(penalty_) * (weights[i] - prior_[i]);
    return loss + penalty(weights);
  }

  void curvature(std::span<const float> /*weights*/, std::span<double> /*matrix*/) override {
    fail("a ridge fit has no curvature");
  }

 private:
  [[nodiscard]] double penalty(std::span<const float> weights) const {
    double sum = 0;
    for (std::size_t i = 0; i < prior_.size(); ++i)
      sum += (weights[i] - prior_[i]) * (weights[i] - prior_[i]);
    return penalty_ * sum / 2;
  }

  Device& device_;
  const Architecture& arch_;
  const RowSource& rows_;
  std::span<const float> prior_;  ///< It may leave out the biases, which are then free.
  double penalty_;
};

void minimise(Objective& objective, std::vector<float>& weights) {
  constexpr int kMostSteps = 25;
  constexpr double kLeastGain = 3e-4;
  const auto descent = make_lbfgs(objective, weights);
  double before = descent->loss();
  for (int step = 0; step < kMostSteps && descent->step(); ++step) {
    const double gain = std::exchange(before, descent->loss()) - descent->loss();
    if (step > 0 && gain < kLeastGain * std::abs(before)) break;
  }
  weights.assign(descent->weights().begin(), descent->weights().end());
}

}  // namespace

std::vector<std::vector<float>> fit_linear(Device& device, ThreadPool& pool, const FoldedRows& rows,
                                           const Architecture& arch, std::span<const float> start,
                                           Index earlier_rows, Index folds) {
  // More rows than this would hardly change so few weights.
  const Index most_rows = std::max<Index>(20'000, 20 * arch.inputs());
  const std::vector<float> truths = rows.truths(arch.heads.front().loss);
  const Bins bins = rows.bins(false);
  std::vector<std::array<std::vector<Index>, 2>> places;
  for (Index fold = 0; fold < folds; ++fold)
    places.push_back(
        {some_of(rows.training(fold), most_rows), some_of(rows.held_out(fold), most_rows)});
  const std::span<const float> prior =
      earlier_rows > 0 ? start : start.first(arch.layers.front().bias_offset());

  std::vector weights(folds, std::vector(start.begin(), start.end()));
  std::vector<std::vector<float>> best = weights;
  double least = HUGE_VAL;
  const auto count = static_cast<double>(rows.size());
  const double first =
      std::max(std::min(3.0, 1000 / count), static_cast<double>(earlier_rows) / count);
  // With no rows held out, the penalty ends at that of one row.
  const double last =
      rows.folds() > 1 ? 1e-8 : static_cast<double>(std::max<Index>(1, earlier_rows)) / count;
  // Chance alone would often gain so much.
  const double least_gain = std::max(0.001, 1 / count);
  for (double penalty = first; penalty >= last; penalty /= 5) {
    std::vector<double> losses(folds);
    pool.for_each(folds, [&](Index fold) {
      const BinnedRows training = rows.source(fold, places[fold][0], bins, truths);
      const BinnedRows held_out = rows.source(fold, places[fold][1], bins, truths);
      RidgeLoss objective(device, arch, training, prior, penalty);
      minimise(objective, weights[fold]);
      losses[fold] = device.evaluate(arch, weights[fold], held_out, {}).front();
    });
    const double loss = std::reduce(losses.begin(), losses.end());
    const double gain = (std::exchange(least, loss) - loss) / std::abs(loss);
    if (!(gain > least_gain)) break;
    best = weights;
  }
  return best;
}

}  // namespace shoal
