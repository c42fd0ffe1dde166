#include "model/members/blend/linear_fit.h"

#include <algorithm>
#include <numeric>

#include "train/penalised_loss.h"

namespace shoal {
namespace {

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

std::vector<std::vector<float>> fit_linear(Device& device, TaskContext& context,
                                           const FoldedRows& rows, const Architecture& arch,
                                           std::span<const float> start, Index earlier_rows,
                                           Index folds) {
  // More rows than this would hardly change so few weights.
  const Index most_rows = std::max<Index>(20'000, 20 * arch.inputs());
  const std::vector<float> truths = rows.truths(arch.heads.front().loss);
  const Bins bins = rows.bins(false);
  std::vector<std::array<std::vector<Index>, 2>> places;
  for (Index fold = 0; fold < folds; ++fold)
    places.push_back(
        {some_of(rows.training(fold), most_rows), some_of(rows.held_out(fold), most_rows)});
  // The biases of a new model are free.
  const Index penalised = earlier_rows > 0 ? arch.weights() : arch.layers.front().bias_offset();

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
  // After an interruption no net starts, unless it is one that needs this very model to go on.
  const auto is_in_vain = [&] { return context.control.meter.stop && !context.resumes; };
  for (double penalty = first; penalty >= last && !is_in_vain(); penalty /= 5) {
    std::vector<float> strengths(arch.weights());
    std::fill_n(strengths.begin(), penalised, static_cast<float>(penalty));
    std::vector<double> losses(folds);
    context.pool.for_each(folds, [&](Index fold) {
      const BinnedRows training = rows.source(fold, places[fold][0], bins, truths);
      const BinnedRows held_out = rows.source(fold, places[fold][1], bins, truths);
      PenalisedLoss objective(device, arch, training, {strengths, {start.begin(), start.end()}});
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
