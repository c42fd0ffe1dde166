// Training by a swarm with no barrier. An epoch is as many scores as there are particles.

#include <algorithm>
#include <mutex>

#include "solve/async_swarm.h"
#include "train/champion.h"

namespace shoal {
namespace {

class AsyncTrainer {
 public:
  explicit AsyncTrainer(Referee& referee)
      : referee_(referee),
        task_(referee.task()),
        swarm_(task_.recipe, search_space(task_), task_.seed),
        generations_(referee) {
    referee.restore(*this);
    champion_ = judged_;
    scored_ = referee.epochs() * task_.recipe.population;
    unstarted_ = task_.recipe.epochs * task_.recipe.population - scored_;
  }

  Fit run(ThreadPool& pool) {
    pool.for_each(std::min<Index>(pool.width(), task_.recipe.population), [&](Index) {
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
      judged_ = champion_;
      generations_.judge(judged_);
      referee_.save(*this);
    }
    return generations_.finish(status, champion_);
  }

  void exchange(Archive& archive) {
    generations_.exchange(archive, judged_);
    archive(swarm_);
  }

 private:
  void work() {
    while (may_start_one()) {
      const AsyncSwarm::Trial trial = swarm_.ask();
      const double loss =
          referee_.device().evaluate(task_.plan, trial.weights, task_.training, {}).front();
      referee_.count(task_.training.size(), task_.plan.forward_work());
      {
        const std::lock_guard lock(mutex_);
        champion_.offer(loss, [&] { return referee_.snapshot(trial.weights); });
        ++scored_;
      }
      swarm_.tell(trial, loss);
      // Whoever is free keeps the books, while the others go on.
      if (!keeping_books_.exchange(true)) {
        close_epochs();
        keeping_books_ = false;
      }
      if (const auto halted = referee_.halt()) stop(*halted);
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
        champion_.offer(judged_.loss, [&] { return judged_.weights; });
      }
      auto end = generations_.close(judged_);
      if (!end) end = referee_.rest(*this);
      if (end) stop(*end);
    }
  }

  /// If so, it copies the champion for the referee.
  bool is_epoch_due() {
    const std::lock_guard lock(mutex_);
    if (end_ || scored_ / task_.recipe.population <= referee_.epochs()) return false;
    judged_ = champion_;
    return true;
  }

  Referee& referee_;
  const FitTask& task_;
  AsyncSwarm swarm_;

  std::atomic<bool> keeping_books_{false};  ///< For the referee and these two. Nobody waits for it.
  Generations generations_;
  Champion judged_;

  std::mutex mutex_;  ///< For the rest. It is never held while a net runs.
  Index unstarted_ = 0;
  Index scored_ = 0;
  Champion champion_;
  std::optional<Status> end_;
};

}  // namespace

Fit fit_by_async_swarm(Referee& referee, ThreadPool& pool) {
  return AsyncTrainer(referee).run(pool);
}

}  // namespace shoal
