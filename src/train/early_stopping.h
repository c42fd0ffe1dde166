#pragma once

#include <optional>
#include <span>

#include "train/fit.h"

namespace shoal {

/// Targets are standardised, so a net that knows nothing has a loss near 1.
constexpr double kDivergedLoss = 1e8;

/// What every method of training shares: which weights to keep, when to stop, the curve and the
/// meter. One thread calls it at a time, but for the const functions.
class EarlyStopping {
 public:
  EarlyStopping(Device& device, const FitTask& task, JobControl& control);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const FitTask& task() const { return task_; }
  [[nodiscard]] std::optional<Status> halt() const { return control_.halt(); }
  [[nodiscard]] bool validates() const { return task_.validation != nullptr; }
  [[nodiscard]] Snapshot snapshot(std::span<const float> weights) const {
    return host_weights(device_, task_.arch, weights);
  }
  /// Of FitTask::start.
  [[nodiscard]] Snapshot start() const {
    return borrowed_weights(device_, task_.arch, task_.start);
  }
  [[nodiscard]] Index work_held_back() const { return control_.work_held_back; }
  /// Tells the meter of rows that each took `work` multiply-adds.
  void count(Index rows, Index work) const;

  /// Those begun.
  [[nodiscard]] Index epochs() const { return fit_.outcome.epochs; }
  void begin_epoch() { ++fit_.outcome.epochs; }
  /// Tells the meter how much of the net's training is done, from 0 to 1.
  void report(double share);

  /// Keeps `weights` if they are the best so far by their validation loss, or with no validation
  /// rows by `training_loss`. Returns whichever that was.
  double evaluate(const Snapshot& weights, double training_loss);

  /// Takes the epoch's last weights, its training loss and the least that evaluate() gave in it.
  /// Returns why training is complete, if it is.
  std::optional<Status> end_epoch(const Weights& weights, double training_loss, double monitored);

  // For a device that ends epochs by itself:
  [[nodiscard]] Selection& selection() { return selection_; }
  /// Adds the latest epoch to the curve. `scored` is its loss on the validation or watched rows.
  void record_epoch(double training_loss, double scored);
  /// Follows that. Returns why training is complete, if it is.
  std::optional<Status> review_epoch(const Weights& weights, double monitored);

  /// Called wherever training could resume: gives the task's hook a state, if it is due.
  /// Returns why training stops here, if it does.
  template <class Trainer>
  std::optional<Status> checkpoint(Trainer& trainer) {
    std::optional<Status> halted = halt();
    CheckpointHook* const hook = task_.hook;
    if (hook == nullptr) return halted;
    is_preempted_ = !halted && hook->preempts();
    if (is_preempted_) halted = Status::interrupted;
    if (hook->wants_state() || halted) save(trainer);
    return halted;
  }
  /// Gives the task's hook a state, due or not.
  template <class Trainer>
  void save(Trainer& trainer) {
    if (task_.hook != nullptr) task_.hook->keep(pack(*this, trainer));
  }
  /// Returns whether there was such a state to go on from.
  template <class Trainer>
  bool restore(Trainer& trainer) {
    if (task_.state().empty()) return false;
    unpack(task_.state(), *this, trainer);
    return true;
  }
  void serialize(Archive& archive);
  /// Weights that are read are put in the host's memory.
  void serialize(Archive& archive, Snapshot& weights) const;

  /// `last` are the weights to keep if there are no validation rows.
  Fit finish(Status status, const Snapshot& last);

 private:
  void keep_if_best(const Snapshot& weights, double loss);
  void keep(const Snapshot& weights);

  Device& device_;
  const FitTask& task_;
  JobControl& control_;
  Fit fit_;
  Selection selection_;
  Index reported_ = 0;
  bool is_preempted_ = false;
};

// Each trains the net of `stopping`, for at least one epoch, by one family of optimizers.
Fit fit_by_steps(EarlyStopping& stopping);
Fit fit_by_descent(EarlyStopping& stopping);
Fit fit_by_population(EarlyStopping& stopping, ThreadPool& pool);
Fit fit_by_async_swarm(EarlyStopping& stopping, ThreadPool& pool);

}  // namespace shoal
