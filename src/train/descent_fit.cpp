// Training by a second-order method. An epoch is one of its steps.

#include "solve/descent.h"
#include "train/referee.h"

namespace shoal {
namespace {

/// The loss on all the training rows, with any weight decay as an L2 penalty.
class TrainingSurface final : public Surface {
 public:
  explicit TrainingSurface(const Referee& referee)
      : referee_(referee),
        plan_(referee.task().plan),
        rows_(referee.task().training),
        decay_(plan_.weights(), referee.task().recipe.weight_decay) {
    for (const Index weight : plan_.held) decay_[weight] = 0;
  }

  double loss(std::span<const float> weights) override {
    referee_.count(rows_.size(), plan_.forward_work());
    return referee_.device().evaluate(plan_, weights, rows_, {}).front() + penalty(weights);
  }

  double slope(std::span<const float> weights, std::span<float> gradient) override {
    referee_.count(rows_.size(), plan_.training_work());
    const double loss = referee_.device().gradient(plan_, weights, rows_, gradient);
    for (std::size_t i = 0; i < decay_.size(); ++i) gradient[i] += decay_[i] * weights[i];
    return loss + penalty(weights);
  }

  void curvature(std::span<const float> weights, std::span<double> matrix) override {
    const Index count = plan_.weights();
    referee_.count(rows_.size(), plan_.outputs() * count * (count + 1) / 2);
    referee_.device().curvature(plan_, weights, rows_, matrix);
    for (Index i = 0; i < count; ++i) matrix[i * count + i] += decay_[i];
  }

  [[nodiscard]] double penalty(std::span<const float> weights) const {
    double sum = 0;
    for (std::size_t i = 0; i < decay_.size(); ++i)
      sum += 0.5 * decay_[i] * weights[i] * weights[i];
    return sum;
  }

 private:
  const Referee& referee_;
  const Plan& plan_;
  const RowSource& rows_;
  std::vector<float> decay_;
};

/// From a random start, Levenberg-Marquardt's first long steps often lead into a poor minimum.
/// A few cheap steps of rprop find a better place to begin.
std::vector<float> warmed_start(const Referee& referee) {
  const FitTask& task = referee.task();
  constexpr Index kWarmSteps = 30;
  if (task.recipe.optimizer != Optimizer::lm || task.start_is_trained || !task.state().empty())
    return {task.start.begin(), task.start.end()};
  const Recipe recipe{.optimizer = Optimizer::rprop,
                      .epochs = kWarmSteps,
                      .rate = 0.01F,
                      .weight_decay = task.recipe.weight_decay};
  const auto learner =
      referee.device().learner(task.plan, recipe, task.training, {recipe, task.start, task.seed});
  for (Index step = 0; step < recipe.epochs; ++step) {
    learner->advance(1);
    referee.count(task.training.size(), task.plan.training_work());
  }
  return learner->weights()->read();
}

}  // namespace

Fit fit_by_descent(Referee& referee) {
  TrainingSurface surface(referee);
  const auto descent = make_descent(referee.task().recipe, surface, warmed_start(referee));
  referee.restore(*descent);
  std::optional<Status> end;
  while (!end) {
    referee.begin_epoch();
    const bool moved = std::isfinite(descent->loss()) && descent->step();
    const double loss = descent->loss() - surface.penalty(descent->weights());
    const Snapshot weights = referee.snapshot(descent->weights());
    const double judged = referee.judge(weights, loss);
    if (!std::isfinite(loss + judged)) return referee.finish(Status::diverged, {});
    end = referee.end_epoch(*weights, loss, judged);
    if (!end) end = moved ? referee.rest(*descent) : Status::stopped_early;
  }
  return referee.finish(*end, referee.snapshot(descent->weights()));
}

}  // namespace shoal
