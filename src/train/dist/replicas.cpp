#include "train/dist/replicas.h"

namespace shoal {

Replicas::Replicas(Coordinator& coordinator, const FitTask& task, const OptimizerConfig& optim,
                   Suits suits)
    : coordinator_(coordinator), task_(task), optim_(optim), suits_(std::move(suits)) {}

Replicas::~Replicas() {
  settle();
  for (const auto& [worker, invitation] : invited_)
    coordinator_.tell(worker, Message::Kind::release, invitation.first);
}

void Replicas::invite() {
  const std::lock_guard inviting(inviting_);
  if (version_ == coordinator_.version()) return;
  version_ = coordinator_.version();
  coordinator_.warm_up(task_);
  const std::vector<Coordinator::Worker> workers = coordinator_.workers();
  for (Index number = 0; number < std::ssize(workers); ++number) {
    const Coordinator::Worker& worker = workers[number];
    if (worker.state == Coordinator::Worker::State::failed) {
      const std::lock_guard lock(state_->mutex);
      std::erase_if(state_->present, [&](const ReplicaState& own) { return own.worker == number; });
    }
    if (worker.state != Coordinator::Worker::State::ready || invited_.contains(number) ||
        !suits_(number, worker) || (worker.rank != 0 && !coordinator_.can_travel(task_)))
      continue;
    Coordinator::SentRows sent = coordinator_.send_rows(number, task_.arch, {&task_.training});
    SerializedFit serialized = SerializedFit::of(task_);
    serialized.optim = optim_;
    serialized.held = sent.held;
    // Only a worker that borrows the rows must be waited for.
    const Index borrows = worker.rank == 0 ? 1 : 0;
    const std::lock_guard lock(state_->mutex);
    const Index id = coordinator_.ask(
        number, {Message::Kind::replicate, 0, 0, pack(serialized), sent.lent},
        [state = state_, number, info = worker.info, borrows](const Message& message) {
          const std::lock_guard own(state->mutex);
          if (message.kind == Message::Kind::answer)
            state->present.push_back({number, info.slots, info.is_gpu, message.id});
          state->open -= borrows;
          state->settled.notify_all();
        });
    if (id != 0) state_->open += borrows;
    invited_[number] = {id, std::move(sent)};
  }
}

std::vector<Replicas::ReplicaState> Replicas::present() {
  coordinator_.check();
  invite();
  const std::lock_guard lock(state_->mutex);
  return state_->present;
}

void Replicas::await_one() {
  const auto may_come = [&](const Coordinator::Worker& worker) {
    return worker.rank == 0 && worker.state != Coordinator::Worker::State::failed;
  };
  while (present().empty() && !coordinator_.control().halt() &&
         std::ranges::any_of(coordinator_.workers(), may_come))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool Replicas::ask(const ReplicaState& replica, Message::Kind kind, const std::string& body,
                   double work, std::function<void(const Message*)> then, const RowSource* rows) {
  Message request{kind, 0, 0, pack(replica.replica) + body};
  request.rows[0] = {std::shared_ptr<void>(), rows};
  const std::lock_guard lock(state_->mutex);
  const auto reply = [&coordinator = coordinator_, state = state_, worker = replica.worker, work,
                      then = std::move(then)](const Message& message) {
    const bool is_done = message.kind == Message::Kind::answer;
    if (is_done) coordinator.credit(worker, work);
    then(is_done ? &message : nullptr);
    const std::lock_guard own(state->mutex);
    --state->open;
    state->settled.notify_all();
  };
  if (coordinator_.ask(replica.worker, std::move(request), reply) == 0) return false;
  ++state_->open;
  return true;
}

void Replicas::settle() {
  std::unique_lock lock(state_->mutex);
  state_->settled.wait(lock, [&] { return state_->open == 0; });
}

}  // namespace shoal
