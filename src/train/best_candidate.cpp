#include "train/best_candidate.h"

#include "nn/initial_weights.h"

namespace shoal {

void Generations::judge(const BestCandidate& best_candidate) {
  if (best_candidate.loss < std::exchange(training_loss_, best_candidate.loss))
    judged_ = stopping_.judge(best_candidate.weights, best_candidate.loss);
}

std::optional<Status> Generations::close(const BestCandidate& best_candidate) {
  stopping_.begin_epoch();
  judge(best_candidate);
  const Snapshot weights =
      best_candidate.weights ? best_candidate.weights : stopping_.snapshot(stopping_.task().start);
  return stopping_.end_epoch(*weights, best_candidate.loss, judged_);
}

Fit Generations::finish(Status status, const BestCandidate& best_candidate) {
  judge(best_candidate);
  return stopping_.finish(best_candidate.weights ? status : Status::diverged,
                          best_candidate.weights);
}

bool Generations::trade(BestCandidate& best_candidate) {
  const FitTask& task = stopping_.task();
  if (task.hook == nullptr || !task.hook->trades()) return false;
  // Islands that always followed the best would search as one.
  const Index interval = std::clamp<Index>(task.optim.epochs / 20, 1, 25);
  if ((task.optim.epochs - stopping_.epochs() - 1) % interval != 0) return false;
  const Migrant best = task.hook->trade(
      best_candidate.weights ? Migrant{best_candidate.loss, best_candidate.weights->read()}
                             : Migrant());
  if (!(best.loss < best_candidate.loss)) return false;
  best_candidate = {stopping_.snapshot(best.weights), best.loss};
  return true;
}

void Generations::serialize(Archive& archive, BestCandidate& best_candidate) {
  archive(training_loss_, judged_, best_candidate.loss);
  stopping_.serialize(archive, best_candidate.weights);
}

SearchSpace search_space(const FitTask& task) {
  const bool knows = task.live_inputs != nullptr && !task.live_inputs->empty();
  return {.start = {task.start.begin(), task.start.end()},
          .scales = weight_scales(task.arch, knows ? *task.live_inputs : all_live(task.arch)),
          .start_is_trained = task.start_is_trained,
          .losses_drift = task.optim.batch_rows(task.training.size()) < task.training.size()};
}

}  // namespace shoal
