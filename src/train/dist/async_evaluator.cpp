#include "train/dist/async_evaluator.h"

#include "train/dist/work.h"

namespace shoal {

std::optional<Replicas::ReplicaState> AsyncEvaluator::take_room() {
  const std::vector<Replicas::ReplicaState> replicas = replicas_.present();
  if (replicas.empty()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  // A GPU could take all of a small swarm, so the cores come first.
  const auto chosen =
      std::ranges::min_element(replicas, {}, [&](const Replicas::ReplicaState& own) {
        const double fullness = static_cast<double>(pending_[own.worker]) /
                                static_cast<double>(room_of(own.slots, own.is_gpu));
        return !own.is_gpu && fullness < 1 ? -1 : fullness;
      });
  ++pending_[chosen->worker];
  return *chosen;
}

std::vector<double> AsyncEvaluator::evaluate(const Architecture& arch,
                                             std::span<const float> weights, RowRange rows,
                                             std::span<float> outputs) {
  std::vector<double> losses;
  if (const auto replica = &rows.source == &task_.training ? take_room() : std::nullopt) {
    FiberPool::Event event(pool_);
    const auto then = [&](const Message* message) {
      if (message != nullptr) unpack(message->body, losses);
      event.ring();
    };
    if (replicas_.ask(*replica, Message::Kind::score, pack(weights), step_work_of(task_), then))
      event.wait();
    const std::lock_guard lock(mutex_);
    --pending_[replica->worker];
  }
  return losses.empty() ? ForwardingDevice::evaluate(arch, weights, rows, outputs) : losses;
}

}  // namespace shoal
