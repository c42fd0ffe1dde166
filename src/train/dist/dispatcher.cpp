#include "train/dist/dispatcher.h"

#include "train/dist/preemption.h"
#include "train/dist/work.h"

namespace shoal {

/// One net, on its fiber's stack. As a CheckpointHook it only hands on its latest state.
struct Dispatcher::PendingTask final : CheckpointHook {
  PendingTask(const FitTask& task, FiberPool& pool)
      : task(task), saved(task.state()), event(pool) {}

  [[nodiscard]] std::string_view state() const override { return saved; }
  bool wants_state() override { return false; }
  void keep(std::string /*state*/) override {}

  /// Brings the job's meter up to that share of the net.
  void show(double share, Meter& meter) {
    const auto done = static_cast<Index>(share * static_cast<double>(task.meter_share));
    if (done > shown) meter.done += done - std::exchange(shown, done);
  }

  const FitTask& task;
  std::string saved;
  FiberPool::Event event;
  Index number = 0;
  Index shown = 0;

  // While it has a worker:
  std::optional<Index> worker;
  Index request = 0;  ///< 0 until it is sent.
  bool is_preempted = false;
  std::optional<Message> last_message;
};

/// Minds a net that is trained in place.
class Dispatcher::InPlace final : public Preemption {
 public:
  InPlace(Dispatcher& dispatcher, PendingTask& pending)
      : Preemption(pending.task.hook, pending.saved), dispatcher_(dispatcher), ticket_(pending) {}

  bool preempts() override {
    if (dispatcher_.coordinator_.has_cold_worker()) dispatcher_.coordinator_.warm_up(ticket_.task);
    return is_preempted = !dispatcher_.is_alone_;
  }

 private:
  Dispatcher& dispatcher_;
  PendingTask& ticket_;
};

Dispatcher::Dispatcher(Coordinator& coordinator, FiberPool& pool, Device& home)
    : coordinator_(coordinator),
      pool_(pool),
      home_(home),
      control_(coordinator.control()),
      home_is_first_worker_(!coordinator.workers().front().info.is_gpu) {
  const auto news = [this] {
    const std::lock_guard lock(mutex_);
    review();
  };
  news();
  coordinator.on_news(news);
}

Dispatcher::~Dispatcher() {
  coordinator_.on_news(nullptr);
}

int Dispatcher::width() const {
  // Each fiber takes two of a process's 65,530 mappings.
  constexpr Index kMost = 16'384;
  Index width = coordinator_.seeks_cards() ? 4096 : 0;
  for (const Coordinator::Worker& worker : coordinator_.workers())
    width += worker.info.slots * (worker.info.is_gpu ? 2 : 64);
  return static_cast<int>(std::min(width, kMost));
}

void Dispatcher::set_net_bytes(double bytes) {
  const std::lock_guard lock(mutex_);
  net_bytes_ = bytes;  // No GPU is ready yet.
}

Fit Dispatcher::fit(const FitTask& task, std::optional<Index> prefers) {
  PendingTask pending(task, pool_);
  if (is_alone_ && !prefers) {
    if (std::optional<Fit> result = fit_in_place(pending)) return std::move(*result);
  }
  std::unique_lock lock(mutex_);
  pending.number = ++last_pending_;
  pending_[pending.number] = &pending;
  follow_workers();
  balancer_.add(pending.number, work_of(task), !coordinator_.can_travel(task), prefers);
  const auto leave = [&] {
    if (!lock) lock.lock();
    balancer_.remove(pending.number, clock_.seconds());
    pending_.erase(pending.number);
    review();
    lock.unlock();
  };

  std::optional<Fit> result;
  try {
    for (review(); !result && !is_draining_; review()) {
      if (!pending.worker) {
        lock.unlock();
        pending.event.wait();
        lock.lock();
        continue;
      }
      const Message message = travel(pending, lock);
      Fit reached = message.kind == Message::Kind::answer ? message.read<Fit>() : Fit();
      const auto halted = control_.halt();
      if (!reached.outcome.was_stopped()) {
        coordinator_.credit(*pending.worker, 0, 1);
        result = std::move(reached);
        break;
      }
      if (halted && reached.outcome.status != Status::not_started) {
        reached.outcome.status = *halted;
        result = std::move(reached);
        break;
      }
      pending.worker.reset();
      pending.is_preempted = false;
      balancer_.requeue(pending.number, clock_.seconds());
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
  coordinator_.check();
  if (!result) result = finish_at_home(pending);
  pending.show(1, control_.meter);
  return std::move(*result);
}

std::optional<Fit> Dispatcher::fit_in_place(PendingTask& pending) {
  // It will not sleep, so any other fibers of its thread go first.
  pending.event.ring();
  pending.event.wait();
  InPlace in_place(*this, pending);
  FitTask task = pending.task;
  task.hook = &in_place;
  const Stopwatch watch;
  Fit result = shoal::fit(home_, pool_, task, control_);
  const double share = static_cast<double>(result.outcome.epochs) /
                       static_cast<double>(std::max<Index>(1, task.optim.epochs));
  coordinator_.credit(0, share * work_of(task), result.outcome.was_stopped() ? 0 : 1,
                      watch.seconds() / pool_.size());
  return in_place.is_preempted ? std::nullopt : std::optional(std::move(result));
}

Message Dispatcher::travel(PendingTask& pending, std::unique_lock<std::mutex>& lock) {
  const FitTask& task = pending.task;
  const Index worker = *pending.worker;
  lock.unlock();
  Coordinator::SentRows sent =
      coordinator_.send_rows(worker, task.arch, {&task.training, task.validation, task.watched});
  SerializedFit serialized = SerializedFit::of(task);
  serialized.state = pending.saved;
  serialized.held = sent.held;
  Message request{Message::Kind::fit, 0, 0, pack(std::exchange(serialized, {})), sent.lent};
  lock.lock();
  if (pending.is_preempted) return {Message::Kind::failed};
  pending.request =
      coordinator_.ask(worker, std::move(request),
                       [this, &pending](const Message& message) { hear(pending, message); });
  while (pending.request != 0) {
    lock.unlock();
    pending.event.wait();
    lock.lock();
  }
  return std::exchange(pending.last_message, {}).value_or(Message{Message::Kind::failed});
}

void Dispatcher::hear(PendingTask& pending, const Message& message) {
  const std::lock_guard lock(mutex_);
  if (message.kind == Message::Kind::progress) {
    const auto stride = message.read<ProgressReport>();
    balancer_.report(pending.number, static_cast<double>(stride.work), stride.share,
                     clock_.seconds());
    coordinator_.credit(*pending.worker, stride);
    pending.show(stride.share, control_.meter);
    if (stride.epoch == 0) return;
    control_.meter.epoch = stride.epoch;
    control_.meter.loss = stride.loss;
  } else if (message.kind == Message::Kind::state) {
    pending.saved = message.body;
    if (pending.task.hook != nullptr) pending.task.hook->keep(message.body);
  } else {
    pending.last_message = message;
    pending.request = 0;
    pending.event.ring();
  }
}

Fit Dispatcher::finish_at_home(PendingTask& pending) {
  FitTask task = pending.task;
  task.hook = &pending;
  task.meter_share = 0;
  return shoal::fit(home_, pool_, task, control_);
}

void Dispatcher::preempt(PendingTask& pending) {
  if (!std::exchange(pending.is_preempted, true) && pending.request != 0)
    coordinator_.tell(*pending.worker, Message::Kind::preempt, pending.request);
}

void Dispatcher::follow_workers() {
  if (version_ == coordinator_.version()) return;
  version_ = coordinator_.version();
  bool has_local = false;
  Index number = 0;
  for (const Coordinator::Worker& worker : coordinator_.workers()) {
    using enum Coordinator::Worker::State;
    auto slots = static_cast<double>(worker.info.slots);
    if (worker.info.memory > 0 && net_bytes_ > 0)
      slots = std::clamp(worker.info.memory / 8 / net_bytes_, 1.0, slots);
    if (worker.state == ready)
      balancer_.open_worker(
          number, {std::llround(slots), worker.rank == 0, worker.info.is_gpu, worker.warm_pace});
    if (worker.state == failed) balancer_.close_worker(number);
    has_local = has_local || (worker.rank == 0 && worker.state != failed);
    ++number;
  }
  if (!has_local) balancer_.let_all_travel();
}

void Dispatcher::review() {
  follow_workers();
  is_alone_ = home_is_first_worker_ && balancer_.has_only_first_worker(clock_.seconds());
  if (is_draining_ || pending_.empty()) return;
  if (control_.halt() || coordinator_.has_failed()) {
    is_draining_ = true;
    for (const auto& [number, pending] : pending_) {
      preempt(*pending);
      pending->event.ring();
    }
    return;
  }
  if (coordinator_.has_cold_worker()) coordinator_.warm_up(pending_.begin()->second->task);

  const double now = clock_.seconds();
  for (const LoadBalancer::Order& order : balancer_.assign(now)) {
    PendingTask& pending = *pending_.at(order.net);
    if (order.preempts) {
      preempt(pending);
      continue;
    }
    pending.worker = order.worker;
    pending.event.ring();
  }

  constexpr double kPollSeconds = 0.02;
  if (now - polled_at_ < kPollSeconds) return;
  polled_at_ = now;
  for (const auto& [number, pending] : pending_) {
    if (pending->request != 0 && pending->task.hook != nullptr && pending->task.hook->wants_state())
      coordinator_.tell(*pending->worker, Message::Kind::save, pending->request);
  }
}

}  // namespace shoal
