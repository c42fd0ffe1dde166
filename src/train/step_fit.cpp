// Training by an update rule, whose steps the device takes.

#include <algorithm>
#include <limits>

#include "train/early_stopping.h"

namespace shoal {
namespace {

class StepTrainer {
 public:
  explicit StepTrainer(EarlyStopping& stopping)
      : stopping_(stopping),
        task_(stopping.task()),
        epoch_steps_(task_.optim.steps_per_epoch(task_.training.size())),
        step_rows_(static_cast<double>(task_.optim.epoch_rows(task_.training.size())) /
                   static_cast<double>(epoch_steps_)) {
    if (stopping.restore(*this)) return;
    session_ =
        session_at(task_.initial != nullptr ? TrainStart(task_.optim, *task_.initial, task_.seed)
                                            : TrainStart(task_.optim, task_.start, task_.seed));
  }

  Fit run() {
    std::optional<Status> end;
    while (!end) {
      const std::optional<EpochsRun> done = session_->run_epochs(rule_, stopping_.selection());
      end = done ? follow(*done) : run_epoch();
    }
    report();
    return stopping_.finish(*end, weights_);
  }

  void serialize(Archive& archive) {
    TrainState state = session_
                           ? session_->state()
                           : TrainState(task_.optim, std::vector<float>(task_.arch.weights()), 0);
    archive(state);
    stopping_.serialize(archive, average_);
    if (!archive.reads()) return;
    now_ = state;
    reported_step_ = now_.step;
    session_ = session_at(std::move(state));
    // It must lie where the session's weights do.
    if (average_) average_ = session_at({task_.optim, average_->read(), task_.seed})->weights();
  }

 private:
  [[nodiscard]] std::unique_ptr<TrainSession> session_at(TrainStart start) const {
    return stopping_.device().session(task_.arch, task_.optim, task_.training, std::move(start));
  }

  // Each of the next three returns why training ends here, if it does.

  /// Catches up with a device that ends epochs by itself.
  std::optional<Status> follow(const EpochsRun& done) {
    Index epoch = now_.step / epoch_steps_;
    now_ = done.clock;
    for (const auto& [training, scored] : done.ended) {
      if (stopping_.epochs() == epoch++) stopping_.begin_epoch();
      stopping_.record_epoch(training,
                             std::isnan(scored) ? NAN : scored);  // A card has its own NaN.
    }
    const bool is_within_epoch = done.has_diverged || now_.step > epoch * epoch_steps_;
    if (is_within_epoch && stopping_.epochs() == epoch) stopping_.begin_epoch();
    if (done.has_diverged) return Status::diverged;
    report();
    if (is_within_epoch) {
      const auto halted = stopping_.checkpoint(*this);
      return halted ? evaluate(halted) : halted;
    }
    weights_ = session_->weights();
    const auto& [training, scored] = done.ended.back();
    const auto end = stopping_.review_epoch(*weights_, rule_.validates ? scored : training);
    return end ? end : stopping_.checkpoint(*this);
  }

  std::optional<Status> run_epoch() {
    if (now_.step == stopping_.epochs() * epoch_steps_) stopping_.begin_epoch();
    const Index last_step = stopping_.epochs() * epoch_steps_;
    std::optional<Status> halted;
    while (now_.step < last_step && !halted) {
      now_ = session_->advance(last_step - now_.step);
      if (!(now_.epoch_loss < rule_.diverged_above)) return Status::diverged;
      if (unreported_work() >= static_cast<double>(stopping_.work_held_back())) report();
      if (now_.step < last_step)
        halted = task_.saves_within_epochs ? stopping_.checkpoint(*this) : stopping_.halt();
    }
    return evaluate(halted);
  }

  /// At the end of an epoch, or within one if training is `halted`. kernels/epochs.cl does the
  /// same.
  std::optional<Status> evaluate(std::optional<Status> halted) {
    weights_ = session_->weights();
    const bool skips = task_.stop.by_average && stopping_.validates() && stopping_.epochs() > 2 &&
                       stopping_.epochs() < task_.optim.epochs;
    double loss =
        skips ? std::numeric_limits<double>::max() : stopping_.evaluate(weights_, now_.epoch_loss);
    if (!std::isfinite(loss)) return Status::diverged;
    // To validate on a series is to run all of it, which takes nearly as long as a full batch.
    const bool is_dear = task_.arch.reach == Reach::series && epoch_steps_ == 1;
    if (stopping_.validates() && !is_dear) loss = std::min(loss, try_average());
    if (skips && !(loss < std::numeric_limits<double>::max())) return Status::diverged;
    if (halted) return halted;
    const auto end = stopping_.end_epoch(*weights_, now_.epoch_loss, loss);
    return end ? end : stopping_.checkpoint(*this);
  }

  /// A net that stops early does so while its steps are still large, and the mean of its recent
  /// epochs' weights is then usually better than the last. Returns that mean's validation loss.
  double try_average() {
    const float pull = std::max(EpochRule::kLeastPull, 2 / static_cast<float>(stopping_.epochs()));
    average_ = pull >= 1 ? weights_ : average_->toward(*weights_, pull);
    return pull >= 1 ? HUGE_VAL : stopping_.evaluate(average_, now_.epoch_loss);
  }

  [[nodiscard]] double unreported_work() const {
    return static_cast<double>(now_.step - reported_step_) *
           (step_rows_ * static_cast<double>(task_.training.steps_per_row()) + 16) *
           static_cast<double>(task_.arch.training_work() + Architecture::kRowWork);
  }

  void report() {
    const auto steps = static_cast<double>(now_.step - std::exchange(reported_step_, now_.step));
    stopping_.count(std::llround(steps * step_rows_), task_.arch.training_work());
    stopping_.report(static_cast<double>(now_.step) /
                     static_cast<double>(epoch_steps_ * task_.optim.epochs));
  }

  EarlyStopping& stopping_;
  const FitTask& task_;
  std::unique_ptr<TrainSession> session_;
  TrainClock now_;
  Index epoch_steps_;
  double step_rows_;
  EpochRule rule_{
      .scored = stopping_.validates() ? task_.validation : task_.watched,
      .validates = stopping_.validates(),
      .by_average = task_.stop.by_average,
      .patience = task_.stop.patience,
      .target_loss = task_.stop.target_loss.value_or(-HUGE_VAL),
      // A trained net may meet rows far from those that it was scaled for.
      .diverged_above = task_.start_is_trained ? kDivergedLoss * kDivergedLoss : kDivergedLoss};
  Snapshot weights_;  ///< After the latest epoch.
  Snapshot& average_ = stopping_.selection().average;
  Index reported_step_ = 0;
};

}  // namespace

Fit fit_by_steps(EarlyStopping& stopping) {
  return StepTrainer(stopping).run();
}

}  // namespace shoal
