#include "train/best_candidate.h"

#include "nn/initial_weights.h"

namespace shoal {

void Generations::evaluate(const BestCandidate& best) {
  if (best.loss < std::exchange(training_loss_, best.loss))
    monitored_ = stopping_.evaluate(best.weights, best.loss);
}

std::optional<Status> Generations::close(const BestCandidate& best) {
  stopping_.begin_epoch();
  evaluate(best);
  const Snapshot weights = best.weights ? best.weights : stopping_.start();
  return stopping_.end_epoch(*weights, best.loss, monitored_);
}

Fit Generations::finish(Status status, const BestCandidate& best) {
  evaluate(best);
  return stopping_.finish(best.weights ? status : Status::diverged, best.weights);
}

bool Generations::trade(BestCandidate& best) {
  const FitTask& task = stopping_.task();
  if (task.hook == nullptr || !task.hook->trades()) return false;
  // Islands that always followed the best would search as one.
  const Index interval = std::clamp<Index>(task.optim.epochs / 20, 1, 25);
  if ((task.optim.epochs - stopping_.epochs() - 1) % interval != 0) return false;
  const Migrant migrant =
      task.hook->trade(best.weights ? Migrant{best.loss, best.weights->read()} : Migrant());
  if (!(migrant.loss < best.loss)) return false;
  best = {stopping_.snapshot(migrant.weights), migrant.loss};
  return true;
}

void Generations::serialize(Archive& archive, BestCandidate& best) {
  archive(training_loss_, monitored_, best.loss);
  stopping_.serialize(archive, best.weights);
}

SearchSpace search_space(const FitTask& task) {
  const bool knows = task.live_inputs != nullptr && !task.live_inputs->empty();
  return {.start = {task.start.begin(), task.start.end()},
          .scales = weight_scales(task.arch, knows ? *task.live_inputs : all_live(task.arch)),
          .start_is_trained = task.start_is_trained,
          .losses_drift = task.optim.batch_rows(task.training.size()) < task.training.size()};
}

}  // namespace shoal
