#include "train/early_stopping.h"

namespace shoal {

EarlyStopping::EarlyStopping(Device& device, const FitTask& task, JobControl& control)
    : device_(device), task_(task), control_(control) {
  if (!task.start_is_trained && task.optim.epochs > 0) return;
  const Snapshot first = start();
  keep_if_best(first, validates() && task.start_may_compete ? first->loss(*task.validation)
                                                            : std::numeric_limits<double>::max());
}

void EarlyStopping::count(Index rows, Index work) const {
  rows *= task_.training.steps_per_row();
  control_.meter.rows += rows;
  control_.work += rows * work;
}

void EarlyStopping::report(double share) {
  const auto done = static_cast<Index>(share * static_cast<double>(task_.meter_share));
  if (done > reported_) control_.meter.done += done - std::exchange(reported_, done);
}

double EarlyStopping::evaluate(const Snapshot& weights, double training_loss) {
  const double loss = validates() ? weights->loss(*task_.validation) : training_loss;
  keep_if_best(weights, loss);
  return loss;
}

std::optional<Status> EarlyStopping::end_epoch(const Weights& weights, double training_loss,
                                               double monitored) {
  record_epoch(training_loss, validates()                ? monitored
                              : task_.watched != nullptr ? weights.loss(*task_.watched)
                                                         : std::nan(""));
  return review_epoch(weights, monitored);
}

void EarlyStopping::record_epoch(double training_loss, double scored) {
  fit_.outcome.curve.add(epochs(), training_loss, scored);
}

std::optional<Status> EarlyStopping::review_epoch(const Weights& weights, double monitored) {
  control_.meter.loss.store(monitored, std::memory_order_relaxed);
  control_.meter.epoch.store(epochs(), std::memory_order_relaxed);
  report(static_cast<double>(epochs()) / static_cast<double>(task_.optim.epochs));

  // An epoch's running loss belongs to earlier weights, so it is checked on the present ones.
  const double target = task_.stop.target_loss.value_or(-HUGE_VAL);
  if (monitored <= target && (validates() || weights.loss(task_.training) <= target))
    return Status::reached_target;
  if (epochs() == task_.optim.epochs) return Status::completed;
  const Index waited = epochs() - selection_.best_epoch;
  if (validates() && task_.stop.patience > 0 && waited >= task_.stop.patience)
    return Status::stopped_early;
  return std::nullopt;
}

void EarlyStopping::serialize(Archive& archive) {
  fit_.outcome.best_epoch = selection_.best_epoch;
  archive(fit_.outcome, selection_.best_loss);
  selection_.best_epoch = fit_.outcome.best_epoch;
  serialize(archive, selection_.best);
}

void EarlyStopping::serialize(Archive& archive, Snapshot& weights) const {
  std::vector<float> values = weights && !archive.reads() ? weights->read() : std::vector<float>();
  archive(values);
  if (!archive.reads()) return;
  Archive::expect(values.empty() || std::ssize(values) == task_.arch.weights());
  weights = values.empty() ? nullptr : snapshot(values);
}

Fit EarlyStopping::finish(Status status, const Snapshot& last) {
  Outcome& outcome = fit_.outcome;
  outcome.status = status;
  if (!validates() && status != Status::diverged) {
    if (!last->are_sound()) {
      outcome.status = Status::diverged;
    } else if (task_.never_worsens && start()->loss(task_.training) < last->loss(task_.training)) {
      keep(start());
      selection_.best_epoch = 0;
    } else if (is_update_rule(task_.optim.optimizer) || !selection_.best ||
               (last != selection_.best && last->read() != selection_.best->read())) {
      keep(last);
    }
  }
  if (selection_.best) fit_.weights = selection_.best->read();
  outcome.best_epoch = selection_.best_epoch;
  outcome.has_weights = !fit_.weights.empty();
  outcome.curve.losses.shrink_to_fit();
  if (is_preempted_) {
    control_.meter.done -= reported_;  // Whoever goes on reports it again.
  } else {
    report(1);
  }
  return std::move(fit_);
}

void EarlyStopping::keep_if_best(const Snapshot& weights, double loss) {
  if (!(loss < selection_.best_loss) || !weights->are_sound()) return;
  selection_.best_loss = loss;
  keep(weights);
}

void EarlyStopping::keep(const Snapshot& weights) {
  selection_.best = weights;
  selection_.best_epoch = epochs();
}

}  // namespace shoal
