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
    best_ = judged_;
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
      judged_ = best_;
      generations_.judge(judged_);
      stopping_.save(*this);
    }
    return generations_.finish(status, best_);
  }

  void serialize(Archive& archive) {
    generations_.serialize(archive, judged_);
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
      // Whoever is free keeps the books, while the others go on.
      if (!keeping_books_.exchange(true)) {
        close_epochs();
        keeping_books_ = false;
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
      if (generations_.trade(judged_)) {
        swarm_.adopt(judged_.weights->read(), judged_.loss);
        const std::lock_guard lock(mutex_);
        best_.offer(judged_.loss, [&] { return judged_.weights; });
      }
      auto end = generations_.close(judged_);
      if (!end) end = stopping_.rest(*this);
      if (end) stop(*end);
    }
  }

  /// If so, it copies the best candidate for the stopping rule.
  bool is_epoch_due() {
    const std::lock_guard lock(mutex_);
    if (end_ || scored_ / task_.optim.population <= stopping_.epochs()) return false;
    judged_ = best_;
    return true;
  }

  EarlyStopping& stopping_;
  const FitTask& task_;
  AsyncSwarm swarm_;

  std::atomic<bool> keeping_books_{
      false};  ///< For the stopping rule and these two. Nobody waits for it.
  Generations generations_;
  BestCandidate judged_;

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
