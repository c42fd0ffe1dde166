// Training by an update rule, whose steps the device takes.

#include <algorithm>

#include "train/referee.h"

namespace shoal {
namespace {

class StepTrainer {
 public:
  explicit StepTrainer(Referee& referee)
      : referee_(referee),
        task_(referee.task()),
        state_(task_.recipe, task_.start, task_.seed),
        epoch_steps_(task_.recipe.steps_per_epoch(task_.training.size())),
        step_rows_(static_cast<double>(task_.recipe.epoch_rows(task_.training.size())) /
                   static_cast<double>(epoch_steps_)),
        // A row costs something even in a net with hardly any weights.
        leg_steps_(ceil_div(kLegWork / (task_.plan.training_work() + 500),
                            task_.recipe.batch_rows(task_.training.size()) + 16) +
                   1) {}

  Fit run() {
    std::optional<Status> end;
    while (!end) end = run_epoch();
    report();
    return referee_.finish(*end, weights());
  }

 private:
  [[nodiscard]] std::span<const float> weights() const {
    return std::span(state_.weights).first(task_.plan.weights());
  }

  /// Returns why training ends here, if it does.
  std::optional<Status> run_epoch() {
    referee_.begin_epoch();
    const Index last_step = referee_.epochs() * epoch_steps_;
    std::optional<Status> halted;
    while (state_.step < last_step && !halted) {
      const Advance leg{&state_, &task_.recipe, &task_.training,
                        std::min(leg_steps_, last_step - state_.step)};
      referee_.device().advance(task_.plan, {&leg, 1});
      if (!(state_.epoch_loss < diverged_above_)) return Status::diverged;
      if (state_.step - reported_step_ >= leg_steps_ / 16) report();
      halted = referee_.halt();
    }

    double loss = referee_.judge(weights(), state_.epoch_loss);
    if (!std::isfinite(loss)) return Status::diverged;
    if (referee_.validates()) loss = std::min(loss, try_average());
    if (state_.step < last_step) return halted;
    return referee_.end_epoch(weights(), state_.epoch_loss, loss);
  }

  /// A net that stops early does so while its steps are still large, and the mean of its recent
  /// epochs' weights is then usually better than the last. Returns that mean's validation loss.
  double try_average() {
    constexpr float kLeastPull = 0.2F;
    const float pull = std::max(kLeastPull, 2 / static_cast<float>(referee_.epochs()));
    if (pull >= 1) {
      average_.assign(weights().begin(), weights().end());
      return HUGE_VAL;
    }
    for (std::size_t i = 0; i < average_.size(); ++i)
      average_[i] += pull * (state_.weights[i] - average_[i]);
    return referee_.judge(average_, state_.epoch_loss);
  }

  void report() {
    const auto steps =
        static_cast<double>(state_.step - std::exchange(reported_step_, state_.step));
    referee_.count(std::llround(steps * step_rows_), task_.plan.training_work());
    referee_.report(static_cast<double>(state_.step) /
                    static_cast<double>(epoch_steps_ * task_.recipe.epochs));
  }

  Referee& referee_;
  const FitTask& task_;
  TrainState state_;
  Index epoch_steps_;
  double step_rows_;
  Index leg_steps_;
  // A trained net may meet rows far from those that it was scaled for.
  double diverged_above_ = task_.start_is_trained ? kDivergedLoss * kDivergedLoss : kDivergedLoss;
  std::vector<float> average_;
  Index reported_step_ = 0;
};

}  // namespace

Fit fit_by_steps(Referee& referee) {
  return StepTrainer(referee).run();
}

}  // namespace shoal
