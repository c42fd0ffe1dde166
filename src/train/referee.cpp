#include "train/referee.h"

#include <algorithm>

namespace shoal {
namespace {

/// The last update of an epoch can overflow with no loss to show it.
bool are_sound(std::span<const float> weights) {
  int unsound = 0;
  for (const float weight : weights)
    unsound |= std::abs(weight) < static_cast<float>(kDivergedLoss) ? 0 : 1;
  return unsound == 0;
}

}  // namespace

Referee::Referee(Device& device, const FitTask& task, JobControl& control)
    : device_(device), task_(task), control_(control) {
  if (!task.start_is_trained && task.recipe.epochs > 0) return;
  keep_if_best(task.start, validates() && task.start_may_compete
                               ? loss_of(task.start, *task.validation)
                               : std::numeric_limits<double>::max());
}

void Referee::count(Index rows, Index work) const {
  control_.meter.rows += rows;
  control_.work += rows * work;
}

void Referee::report(double share) {
  const auto done = static_cast<Index>(share * static_cast<double>(task_.meter_share));
  if (done > reported_) control_.meter.done += done - std::exchange(reported_, done);
}

double Referee::loss_of(std::span<const float> weights, const RowSource& rows) const {
  return device_.evaluate(task_.plan, weights, rows, {}).front();
}

double Referee::judge(std::span<const float> weights, double training_loss) {
  const double loss = validates() ? loss_of(weights, *task_.validation) : training_loss;
  keep_if_best(weights, loss);
  return loss;
}

std::optional<Status> Referee::end_epoch(std::span<const float> weights, double training_loss,
                                         double judged) {
  const double shown = validates()                ? judged
                       : task_.watched != nullptr ? loss_of(weights, *task_.watched)
                                                  : std::nan("");
  fit_.outcome.curve.add(epochs(), training_loss, shown);
  control_.meter.loss.store(judged, std::memory_order_relaxed);
  control_.meter.epoch.store(epochs(), std::memory_order_relaxed);
  report(static_cast<double>(epochs()) / static_cast<double>(task_.recipe.epochs));

  // An epoch's running loss belongs to earlier weights, so it is checked on the present ones.
  const double target = task_.stop.target_loss.value_or(-HUGE_VAL);
  if (judged <= target && (validates() || loss_of(weights, task_.training) <= target))
    return Status::reached_target;
  if (epochs() == task_.recipe.epochs) return Status::completed;
  const Index waited = epochs() - fit_.outcome.best_epoch;
  if (validates() && task_.stop.patience > 0 && waited >= task_.stop.patience)
    return Status::stopped_early;
  return halt();
}

Fit Referee::finish(Status status, std::span<const float> last) {
  Outcome& outcome = fit_.outcome;
  outcome.status = status;
  if (!validates() && status != Status::diverged) {
    if (!are_sound(last)) {
      outcome.status = Status::diverged;
    } else if (task_.never_worsens &&
               loss_of(task_.start, task_.training) < loss_of(last, task_.training)) {
      keep(task_.start);
      outcome.best_epoch = 0;
    } else if (!std::ranges::equal(last, fit_.weights) || is_update_rule(task_.recipe.optimizer)) {
      keep(last);
    }
  }
  outcome.has_weights = !fit_.weights.empty();
  outcome.curve.losses.shrink_to_fit();
  report(1);
  return std::move(fit_);
}

void Referee::keep_if_best(std::span<const float> weights, double loss) {
  if (!(loss < best_loss_) || !are_sound(weights)) return;
  best_loss_ = loss;
  keep(weights);
}

void Referee::keep(std::span<const float> weights) {
  fit_.weights.assign(weights.begin(), weights.end());
  fit_.outcome.best_epoch = epochs();
}

}  // namespace shoal
