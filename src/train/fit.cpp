#include "train/fit.h"

#include <algorithm>

namespace shoal {
namespace {

/// Multiply-adds between looks at the clock and the stop flag: some tens of milliseconds.
constexpr Index kLegWork = Index{1} << 29;
/// Targets are standardised, so a net that knows nothing has a loss near 1.
constexpr double kDivergedLoss = 1e8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The last update of an epoch can overflow with no loss to show it.
bool are_sound(std::span<const float> weights) {
  int unsound = 0;
  for (const float weight : weights)
    unsound |= std::abs(weight) < static_cast<float>(kDivergedLoss) ? 0 : 1;
  return unsound == 0;
}

class Trainer {
 public:
  Trainer(Device& device, const FitTask& task, JobControl& control)
      : device_(device),
        task_(task),
        control_(control),
        state_(task.recipe, task.start, task.seed),
        epoch_steps_(task.recipe.steps_per_epoch(task.training.size())),
        step_rows_(static_cast<double>(task.recipe.epoch_rows(task.training.size())) /
                   static_cast<double>(epoch_steps_)),
        // A row costs something even in a net with hardly any weights.
        leg_steps_(ceil_div(kLegWork / (task.plan.training_work() + 500),
                            task.recipe.batch_rows(task.training.size()) + 16) +
                   1) {}

  Fit run() {
    if (task_.start_is_trained || task_.recipe.epochs == 0) {
      keep_if_best(weights(), task_.validation != nullptr && task_.start_may_compete
                                  ? loss_of(weights(), *task_.validation)
                                  : kDivergedLoss);
    }
    std::optional<Status> end;
    while (!end && outcome().epochs < task_.recipe.epochs) end = run_epoch();
    outcome().status = end.value_or(Status::completed);
    if (task_.validation == nullptr && end != Status::diverged) keep_last();
    outcome().has_weights = !fit_.weights.empty();
    outcome().curve.losses.shrink_to_fit();
    report(task_.meter_share);
    return std::move(fit_);
  }

 private:
  Outcome& outcome() { return fit_.outcome; }
  [[nodiscard]] std::span<const float> weights() const {
    return std::span(state_.weights).first(task_.plan.weights());
  }
  double loss_of(std::span<const float> weights, const RowSource& rows) {
    return device_.evaluate(task_.plan, weights, rows, {}).front();
  }

  /// Returns why training ends here, if it does.
  std::optional<Status> run_epoch() {
    const Index last_step = ++outcome().epochs * epoch_steps_;
    std::optional<Status> halted;
    while (state_.step < last_step && !halted) {
      const Advance leg{&state_, &task_.recipe, &task_.training,
                        std::min(leg_steps_, last_step - state_.step)};
      device_.advance(task_.plan, {&leg, 1});
      if (!(state_.epoch_loss < diverged_above_)) return Status::diverged;
      if (state_.step - reported_step_ >= leg_steps_ / 16) {
        const double share = static_cast<double>(state_.step) /
                             static_cast<double>(epoch_steps_ * task_.recipe.epochs);
        report(static_cast<Index>(share * static_cast<double>(task_.meter_share)));
      }
      halted = control_.halt();
    }

    const bool validates = task_.validation != nullptr;
    double loss = validates ? loss_of(weights(), *task_.validation) : state_.epoch_loss;
    if (!std::isfinite(loss)) return Status::diverged;
    keep_if_best(weights(), loss);
    if (validates) loss = std::min(loss, try_average());
    if (state_.step < last_step) return halted;
    const double shown = validates                  ? loss
                         : task_.watched != nullptr ? loss_of(weights(), *task_.watched)
                                                    : std::nan("");
    outcome().curve.add(outcome().epochs, state_.epoch_loss, shown);

    // An epoch's running loss belongs to earlier weights, so it is checked on the present ones.
    const double target = task_.stop.target_loss.value_or(-kInfinity);
    if (loss <= target && (validates || loss_of(weights(), task_.training) <= target))
      return Status::reached_target;
    if (outcome().epochs == task_.recipe.epochs) return Status::completed;
    const Index waited = outcome().epochs - outcome().best_epoch;
    if (validates && task_.stop.patience > 0 && waited >= task_.stop.patience)
      return Status::stopped_early;
    return halted;
  }

  /// A net that stops early does so while its steps are still large, and the mean of its recent
  /// epochs' weights is then usually better than the last. Returns that mean's validation loss.
  double try_average() {
    constexpr float kLeastPull = 0.2F;
    const float pull = std::max(kLeastPull, 2 / static_cast<float>(outcome().epochs));
    if (pull >= 1) {
      average_.assign(weights().begin(), weights().end());
      return kInfinity;
    }
    for (std::size_t i = 0; i < average_.size(); ++i)
      average_[i] += pull * (state_.weights[i] - average_[i]);
    const double loss = loss_of(average_, *task_.validation);
    keep_if_best(average_, loss);
    return loss;
  }

  void keep_if_best(std::span<const float> weights, double loss) {
    if (!(loss < best_loss_) || !are_sound(weights)) return;
    best_loss_ = loss;
    keep(weights);
  }

  void keep_last() {
    if (are_sound(weights())) return keep(weights());
    outcome().status = Status::diverged;
  }

  void keep(std::span<const float> weights) {
    fit_.weights.assign(weights.begin(), weights.end());
    outcome().best_epoch = outcome().epochs;
  }

  void report(Index done) {
    const Index rows = std::llround(static_cast<double>(state_.step - reported_step_) * step_rows_);
    control_.meter.rows += rows;
    control_.work += rows * task_.plan.training_work();
    control_.meter.done += done - reported_done_;
    reported_step_ = state_.step;
    reported_done_ = done;
  }

  Device& device_;
  const FitTask& task_;
  JobControl& control_;
  TrainState state_;
  Index epoch_steps_;
  double step_rows_;
  Index leg_steps_;
  // A trained net may meet rows far from those that it was scaled for.
  double diverged_above_ = task_.start_is_trained ? kDivergedLoss * kDivergedLoss : kDivergedLoss;
  std::vector<float> average_;
  Fit fit_;
  double best_loss_ = kInfinity;
  Index reported_step_ = 0;
  Index reported_done_ = 0;
};

}  // namespace

Fit fit(Device& device, const FitTask& task, JobControl& control) {
  if (control.halt() && !task.start_is_trained) return {};
  return Trainer(device, task, control).run();
}

}  // namespace shoal
