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
        epoch_steps_(task_.recipe.steps_per_epoch(task_.training.size())),
        step_rows_(static_cast<double>(task_.recipe.epoch_rows(task_.training.size())) /
                   static_cast<double>(epoch_steps_)) {
    if (!referee.restore(*this)) learner_ = learner_at({task_.recipe, task_.start, task_.seed});
  }

  Fit run() {
    std::optional<Status> end;
    while (!end) end = run_epoch();
    report();
    return referee_.finish(*end, weights_);
  }

  void exchange(Archive& archive) {
    TrainState state = learner_ ? learner_->state() : TrainState(task_.recipe, task_.start, 0);
    archive(state);
    referee_.exchange(archive, average_);
    if (!archive.reads()) return;
    now_ = state;
    reported_step_ = now_.step;
    learner_ = learner_at(std::move(state));
    // It must lie where the learner's weights do.
    if (average_) average_ = learner_at({task_.recipe, average_->read(), task_.seed})->weights();
  }

 private:
  [[nodiscard]] std::unique_ptr<Learner> learner_at(TrainState state) const {
    return referee_.device().learner(task_.plan, task_.recipe, task_.training, std::move(state));
  }

  /// Returns why training ends here, if it does.
  std::optional<Status> run_epoch() {
    if (now_.step == referee_.epochs() * epoch_steps_) referee_.begin_epoch();
    const Index last_step = referee_.epochs() * epoch_steps_;
    std::optional<Status> halted;
    while (now_.step < last_step && !halted) {
      now_ = learner_->advance(last_step - now_.step);
      if (!(now_.epoch_loss < diverged_above_)) return Status::diverged;
      if (unreported_work() >= static_cast<double>(referee_.work_held_back())) report();
      if (now_.step < last_step)
        halted = task_.saves_within_epochs ? referee_.rest(*this) : referee_.halt();
    }

    weights_ = learner_->weights();
    double loss = referee_.judge(weights_, now_.epoch_loss);
    if (!std::isfinite(loss)) return Status::diverged;
    // To validate on a series is to run all of it, which takes nearly as long as a full batch.
    const bool is_dear = task_.plan.reach == Reach::series && epoch_steps_ == 1;
    if (referee_.validates() && !is_dear) loss = std::min(loss, try_average());
    if (now_.step < last_step) return halted;
    const auto end = referee_.end_epoch(*weights_, now_.epoch_loss, loss);
    return end ? end : referee_.rest(*this);
  }

  /// A net that stops early does so while its steps are still large, and the mean of its recent
  /// epochs' weights is then usually better than the last. Returns that mean's validation loss.
  double try_average() {
    constexpr float kLeastPull = 0.2F;
    const float pull = std::max(kLeastPull, 2 / static_cast<float>(referee_.epochs()));
    average_ = pull >= 1 ? weights_ : average_->toward(*weights_, pull);
    return pull >= 1 ? HUGE_VAL : referee_.judge(average_, now_.epoch_loss);
  }

  [[nodiscard]] double unreported_work() const {
    return static_cast<double>(now_.step - reported_step_) *
           (step_rows_ * static_cast<double>(task_.training.steps_per_row()) + 16) *
           static_cast<double>(task_.plan.training_work() + Plan::kRowWork);
  }

  void report() {
    const auto steps = static_cast<double>(now_.step - std::exchange(reported_step_, now_.step));
    referee_.count(std::llround(steps * step_rows_), task_.plan.training_work());
    referee_.report(static_cast<double>(now_.step) /
                    static_cast<double>(epoch_steps_ * task_.recipe.epochs));
  }

  Referee& referee_;
  const FitTask& task_;
  std::unique_ptr<Learner> learner_;
  TrainClock now_;
  Index epoch_steps_;
  double step_rows_;
  // A trained net may meet rows far from those that it was scaled for.
  double diverged_above_ = task_.start_is_trained ? kDivergedLoss * kDivergedLoss : kDivergedLoss;
  Snapshot weights_;  ///< After the latest epoch.
  Snapshot average_;
  Index reported_step_ = 0;
};

}  // namespace

Fit fit_by_steps(Referee& referee) {
  return StepTrainer(referee).run();
}

}  // namespace shoal
