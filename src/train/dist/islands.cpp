#include "train/dist/islands.h"

#include "base/random.h"

namespace shoal {

Islands::~Islands() {
  for (const auto& [worker, island] : islands_)
    coordinator_.tell(worker, Message::Kind::preempt, island.first);
}

void Islands::start_new_workers() {
  if (!coordinator_.can_travel(task_)) return;
  const std::vector<Coordinator::Worker> workers = coordinator_.workers();
  for (Index number = 0; number < std::ssize(workers); ++number) {
    const Coordinator::Worker& worker = workers[number];
    if (worker.rank == 0 || worker.state != Coordinator::Worker::State::ready ||
        islands_.contains(number))
      continue;
    // Only the coordinator's island validates and stops.
    Coordinator::SentRows sent = coordinator_.send_rows(number, task_.arch, {&task_.training});
    SerializedFit serialized = SerializedFit::of(task_);
    serialized.held = sent.held;
    serialized.seed =
        derive_seed(task_.seed, fmt::format("island {} {}", worker.rank, worker.number));
    serialized.stop = {};
    serialized.is_island = true;
    const Index id = coordinator_.ask(
        number, {Message::Kind::fit, 0, 0, pack(serialized)},
        [&coordinator = coordinator_, mailbox = mailbox_, number](const Message& message) {
          if (message.kind == Message::Kind::progress)
            coordinator.credit(number, message.read<ProgressReport>());
          if (message.kind != Message::Kind::migrant) return;
          auto migrant = message.read<Migrant>();
          const std::lock_guard lock(mailbox->mutex);
          if (migrant.loss < mailbox->best.loss) mailbox->best = std::move(migrant);
        });
    islands_[number] = {id, std::move(sent)};
    told_loss_ = HUGE_VAL;
  }
}

Migrant Islands::trade(Migrant own) {
  {
    const std::lock_guard lock(mailbox_->mutex);
    if (mailbox_->best.loss < own.loss) own = mailbox_->best;
  }
  if (own.loss < std::exchange(told_loss_, own.loss)) {
    for (const auto& [worker, island] : islands_)
      coordinator_.tell(worker, Message::Kind::migrant, island.first, pack(own));
  }
  return own;
}

}  // namespace shoal
