// Training by a swarm with no barrier. An epoch is as many scores as there are particles.

#include <algorithm>
#include <mutex>

#include "optim/async_swarm.h"
#include "train/best_candidate.h"

namespace shoal {
namespace {

class AsyncTrainer {
 public:
  explicit AsyncTrainer(EarlyStopping& stopping)
      : stopping_(stopping),
        task_(stopping.task()),
        swarm_(task_.optim, search_space(task_), task_.seed),
        generations_(stopping) {
    stopping.restore(*this);
    best_ = evaluated_;
    scored_ = stopping.epochs() * task_.optim.population;
    unstarted_ = task_.optim.epochs * task_.optim.population - scored_;
  }

  Fit run(ThreadPool& pool) {
    pool.for_each(std::min<Index>(pool.width(), task_.optim.population), [&](Index) {
      try {
        work();
      } catch (...) {
        stop(Status::diverged);
        throw;
      }
    });
    close_epochs();
    const Status status = end_.value_or(Status::completed);
    if (Outcome{status}.was_stopped()) {
      // Scores have come in since the last epoch's end, and no state holds them yet.
      evaluated_ = best_;
      generations_.evaluate(evaluated_);
      stopping_.save(*this);
    }
    return generations_.finish(status, best_);
  }

  void serialize(Archive& archive) {
    generations_.serialize(archive, evaluated_);
    archive(swarm_);
  }

 private:
  void work() {
    while (may_start_one()) {
      const AsyncSwarm::Trial trial = swarm_.ask();
      const double loss =
          stopping_.device().evaluate(task_.arch, trial.weights, task_.training, {}).front();
      stopping_.count(task_.training.size(), task_.arch.forward_work());
      {
        const std::lock_guard lock(mutex_);
        best_.offer(loss, [&] { return stopping_.snapshot(trial.weights); });
        ++scored_;
      }
      swarm_.tell(trial, loss);
      // Whichever thread is free closes the epochs, while the others go on.
      if (!is_closing_.exchange(true)) {
        close_epochs();
        is_closing_ = false;
      }
      if (const auto halted = stopping_.halt()) stop(*halted);
    }
  }

  bool may_start_one() {
    const std::lock_guard lock(mutex_);
    return !end_ && unstarted_-- > 0;
  }

  void stop(Status status) {
    const std::lock_guard lock(mutex_);
    end_ = end_.value_or(status);
  }

  void close_epochs() {
    while (is_epoch_due()) {
      if (generations_.trade(evaluated_)) {
        swarm_.adopt(evaluated_.weights->read(), evaluated_.loss);
        const std::lock_guard lock(mutex_);
        best_.offer(evaluated_.loss, [&] { return evaluated_.weights; });
      }
      auto end = generations_.close(evaluated_);
      if (!end) end = stopping_.checkpoint(*this);
      if (end) stop(*end);
    }
  }

  /// If so, it copies the best candidate for `stopping_`.
  bool is_epoch_due() {
    const std::lock_guard lock(mutex_);
    if (end_ || scored_ / task_.optim.population <= stopping_.epochs()) return false;
    evaluated_ = best_;
    return true;
  }

  EarlyStopping& stopping_;
  const FitTask& task_;
  AsyncSwarm swarm_;

  std::atomic<bool> is_closing_{false};  ///< A lock for `stopping_` and these two.
  Generations generations_;
  BestCandidate evaluated_;

  std::mutex mutex_;  ///< For the rest. It is never held while a net runs.
  Index unstarted_ = 0;
  Index scored_ = 0;
  BestCandidate best_;
  std::optional<Status> end_;
};

}  // namespace

Fit fit_by_async_swarm(EarlyStopping& stopping, ThreadPool& pool) {
  return AsyncTrainer(stopping).run(pool);
}

}  // namespace shoal
