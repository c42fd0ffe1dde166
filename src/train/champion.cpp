#include "train/champion.h"

#include "plan/initial_weights.h"

namespace shoal {

void Generations::judge(const Champion& champion) {
  if (champion.loss < std::exchange(training_loss_, champion.loss))
    judged_ = referee_.judge(champion.weights, champion.loss);
}

std::optional<Status> Generations::close(const Champion& champion) {
  referee_.begin_epoch();
  judge(champion);
  const Snapshot weights =
      champion.weights ? champion.weights : referee_.snapshot(referee_.task().start);
  return referee_.end_epoch(*weights, champion.loss, judged_);
}

Fit Generations::finish(Status status, const Champion& champion) {
  judge(champion);
  return referee_.finish(champion.weights ? status : Status::diverged, champion.weights);
}

bool Generations::trade(Champion& champion) {
  const FitTask& task = referee_.task();
  if (task.minder == nullptr || !task.minder->trades()) return false;
  // Islands that always followed the best would search as one.
  const Index interval = std::clamp<Index>(task.recipe.epochs / 20, 1, 25);
  if ((task.recipe.epochs - referee_.epochs() - 1) % interval != 0) return false;
  const Migrant best = task.minder->trade(
      champion.weights ? Migrant{champion.loss, champion.weights->read()} : Migrant());
  if (!(best.loss < champion.loss)) return false;
  champion = {referee_.snapshot(best.weights), best.loss};
  return true;
}

void Generations::exchange(Archive& archive, Champion& champion) {
  archive(training_loss_, judged_, champion.loss);
  referee_.exchange(archive, champion.weights);
}

SearchSpace search_space(const FitTask& task) {
  const bool knows = task.live_inputs != nullptr && !task.live_inputs->empty();
  return {.start = {task.start.begin(), task.start.end()},
          .scales = weight_scales(task.plan, knows ? *task.live_inputs : all_live(task.plan)),
          .start_is_trained = task.start_is_trained,
          .losses_drift = task.recipe.batch_rows(task.training.size()) < task.training.size()};
}

}  // namespace shoal
