#include "train/dist/dispatcher.h"

#include "backend/gpu/nets/gpu_device.h"
#include "train/dist/preemption.h"
#include "train/dist/work.h"

namespace shoal {

/// A task or a net that waits for its result, on its fiber's stack. As a hook it only hands on its
/// latest state.
class Dispatcher::Pending : public CheckpointHook {
 public:
  Pending(Dispatcher& dispatcher, CheckpointHook* hook, Index meter_share)
      : dispatcher(dispatcher),
        hook(hook),
        saved(hook != nullptr ? hook->state() : ""),
        event(dispatcher.pool_),
        meter_share_(meter_share) {}

  virtual Message request(Index worker) = 0;
  /// Gives the cold workers one of its nets to try. Returns false if it has none.
  virtual bool warm_up() = 0;
  /// With no change to the meter's share.
  virtual TaskResult run_locally() = 0;

  [[nodiscard]] std::string_view state() const override { return saved; }
  bool wants_state() override { return false; }
  void keep(std::string /*state*/) override {}

  /// Brings the job's meter up to that share of it.
  void show(double share) {
    const auto done = static_cast<Index>(share * static_cast<double>(meter_share_));
    if (done > shown_) dispatcher.control_.meter.done += done - std::exchange(shown_, done);
  }

  Dispatcher& dispatcher;
  CheckpointHook* hook;
  std::string saved;
  FiberPool::Event event;
  Index number = 0;
  // While it has a worker:
  std::optional<Index> worker;
  Index request_id = 0;  ///< 0 until it is sent.
  bool is_preempted = false;
  bool is_halted = false;  ///< It was preempted because the job has stopped.
  std::optional<Message> last_message;

 private:
  Index meter_share_;
  Index shown_ = 0;
};

class Dispatcher::PendingFit final : public Pending {
 public:
  PendingFit(Dispatcher& dispatcher, const FitTask& task)
      : Pending(dispatcher, task.hook, task.meter_share), task_(task) {}

  Message request(Index worker) override {
    rows_ = dispatcher.coordinator_.send_rows(worker, task_.arch,
                                              {&task_.training, task_.validation, task_.watched});
    SerializedFit serialized = SerializedFit::of(task_);
    serialized.state = saved;
    serialized.held = rows_.held;
    return {Message::Kind::fit, 0, 0, pack(serialized), rows_.lent};
  }
  bool warm_up() override {
    dispatcher.coordinator_.warm_up(task_);
    return true;
  }
  TaskResult run_locally() override {
    FitTask task = task_;
    task.hook = this;
    task.meter_share = 0;
    return {pack(shoal::fit(dispatcher.local_, dispatcher.pool_, task, dispatcher.control_))};
  }

 private:
  const FitTask& task_;
  Coordinator::SentRows rows_;
};

class Dispatcher::PendingTask final : public Pending {
 public:
  PendingTask(Dispatcher& dispatcher, const WorkerTask& task, CheckpointHook* hook)
      : Pending(dispatcher, hook, task.size.meter_share), task_(task) {}

  Message request(Index worker) override {
    return dispatcher.coordinator_.request_for(worker, task_, saved);
  }
  bool warm_up() override {
    std::atomic<bool> has_nets{false};
    visit_nets(dispatcher.local_, dispatcher.pool_, task_.run,
               [&](std::string_view, const FitTask& net) {
                 dispatcher.coordinator_.warm_up(net);
                 has_nets = true;
               });
    return has_nets;
  }
  TaskResult run_locally() override {
    return run_task(dispatcher.local_, dispatcher.pool_, dispatcher.control_,
                    {.nets = task_.size.nets}, task_.run, *this);
  }

 private:
  const WorkerTask& task_;
};

/// The hook of a net that is trained in place.
class Dispatcher::InPlace final : public Preemption {
 public:
  explicit InPlace(Pending& pending) : Preemption(pending.hook, pending.saved), pending_(pending) {}

  bool preempts() override {
    if (pending_.dispatcher.coordinator_.has_cold_worker()) pending_.warm_up();
    return is_preempted = !pending_.dispatcher.is_alone_;
  }

 private:
  Pending& pending_;
};

Dispatcher::Dispatcher(Coordinator& coordinator, FiberPool& pool, Device& local)
    : coordinator_(coordinator),
      pool_(pool),
      local_(local),
      control_(coordinator.control()),
      local_is_first_worker_(!coordinator.workers().front().info.is_gpu) {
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
  Index width = coordinator_.seeks_cards() ? 2 * GpuDevice::kMostWidth : 0;
  for (const Coordinator::Worker& worker : coordinator_.workers())
    width += worker.info.slots * (worker.info.is_gpu ? 2 : 64);
  return static_cast<int>(std::min(width, kMost));
}

void Dispatcher::set_task_bytes(double bytes) {
  const std::lock_guard lock(mutex_);
  task_bytes_ = bytes;  // No GPU is ready yet.
}

TaskResult Dispatcher::run(const WorkerTask& task, CheckpointHook* hook) {
  PendingTask pending(*this, task, hook);
  TaskResult result = dispatch(pending, task.size, true);
  control_.meter.nets_done += task.size.meter_nets;
  return result;
}

Fit Dispatcher::fit(const FitTask& task, std::optional<Index> prefers) {
  PendingFit pending(*this, task);
  if (is_alone_ && !prefers) {
    if (std::optional<Fit> result = fit_in_place(task, pending)) return std::move(*result);
  }
  Fit result;
  unpack(dispatch(pending, {work_of(task)}, coordinator_.can_travel(task), prefers).bytes, result);
  return result;
}

TaskResult Dispatcher::dispatch(Pending& pending, const TaskSize& size, bool can_travel,
                                std::optional<Index> prefers) {
  const auto run_locally = [&] {
    TaskResult result = pending.run_locally();
    pending.show(1);
    return result;
  };
  // It could wait for ever for a worker that nothing warms up.
  if (coordinator_.has_cold_worker() && !pending.warm_up()) return run_locally();
  std::unique_lock lock(mutex_);
  pending.number = ++last_number_;
  pending_[pending.number] = &pending;
  follow_workers();
  balancer_.add(pending.number, size.work, !can_travel, prefers);
  const auto leave = [&] {
    if (!lock) lock.lock();
    balancer_.remove(pending.number, clock_.seconds());
    pending_.erase(pending.number);
    review();
    lock.unlock();
  };

  std::optional<TaskResult> result;
  try {
    for (review(); !result && !is_draining_; review()) {
      if (!pending.worker) {
        wait(pending, lock);
        continue;
      }
      TaskResult reached = send(pending, lock);
      if (!reached.was_stopped) coordinator_.credit(*pending.worker, 0, size.nets);
      if (!reached.was_stopped || (pending.is_halted && !reached.bytes.empty())) {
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
  if (!result) return run_locally();
  pending.show(1);
  return std::move(*result);
}

std::optional<Fit> Dispatcher::fit_in_place(const FitTask& task, Pending& pending) {
  // It will not sleep, so any other fibers of its thread go first.
  pending.event.ring();
  pending.event.wait();
  InPlace hook(pending);
  FitTask own = task;
  own.hook = &hook;
  const Stopwatch watch;
  Fit result = shoal::fit(local_, pool_, own, control_);
  const double share = static_cast<double>(result.outcome.epochs) /
                       static_cast<double>(std::max<Index>(1, task.optim.epochs));
  coordinator_.credit(0, share * work_of(task), result.outcome.was_stopped() ? 0 : 1,
                      watch.seconds() / pool_.size());
  return hook.is_preempted ? std::nullopt : std::optional(std::move(result));
}

TaskResult Dispatcher::send(Pending& pending, std::unique_lock<std::mutex>& lock) {
  const Index worker = *pending.worker;
  lock.unlock();
  Message request = pending.request(worker);
  lock.lock();
  if (!pending.is_preempted) {
    pending.request_id = coordinator_.ask(
        worker, std::move(request), [this, &pending](const Message& own) { hear(pending, own); });
  }
  while (pending.request_id != 0) wait(pending, lock);
  const std::optional<Message> last = std::exchange(pending.last_message, {});
  return last && last->kind == Message::Kind::answer ? last->read<TaskResult>()
                                                     : TaskResult{"", true};
}

void Dispatcher::wait(Pending& pending, std::unique_lock<std::mutex>& lock) {
  const bool is_first = pending_.begin()->second == &pending;
  lock.unlock();
  if (is_first && coordinator_.has_cold_worker()) {
    // A worker may be running it, so it must not leave by an error. That worker meets it too.
    try {
      pending.warm_up();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  pending.event.wait();
  lock.lock();
}

void Dispatcher::hear(Pending& pending, const Message& message) {
  const std::lock_guard lock(mutex_);
  if (message.kind == Message::Kind::progress) {
    const auto progress = message.read<ProgressReport>();
    balancer_.report(pending.number, static_cast<double>(progress.work), progress.share,
                     clock_.seconds());
    coordinator_.credit(*pending.worker, progress);
    pending.show(progress.share);
    if (progress.epoch == 0) return;
    control_.meter.epoch = progress.epoch;
    control_.meter.loss = progress.loss;
  } else if (message.kind == Message::Kind::state) {
    pending.saved = message.body;
    if (pending.hook != nullptr) pending.hook->keep(message.body);
  } else {
    pending.last_message = message;
    pending.request_id = 0;
    pending.event.ring();
  }
}

void Dispatcher::preempt(Pending& pending) {
  if (std::exchange(pending.is_preempted, true) || pending.request_id == 0) return;
  const std::optional<Status> halted = control_.halt();
  pending.is_halted = halted.has_value();
  coordinator_.tell(*pending.worker, Message::Kind::preempt, pending.request_id,
                    halted ? pack(*halted) : "");
}

void Dispatcher::follow_workers() {
  if (version_ == coordinator_.version()) return;
  version_ = coordinator_.version();
  bool has_local = false;
  Index number = 0;
  for (const Coordinator::Worker& worker : coordinator_.workers()) {
    using enum Coordinator::Worker::State;
    auto slots = static_cast<double>(worker.info.slots);
    if (worker.info.memory > 0 && task_bytes_ > 0)
      slots = std::clamp(worker.info.memory / 8 / task_bytes_, 1.0, slots);
    if (worker.state == ready)
      balancer_.open_worker(
          number, {std::llround(slots), worker.rank == 0, worker.info.is_gpu, worker.warm_speed});
    if (worker.state == failed) balancer_.close_worker(number);
    has_local = has_local || (worker.rank == 0 && worker.state != failed);
    ++number;
  }
  if (!has_local) balancer_.let_all_travel();
}

void Dispatcher::review() {
  follow_workers();
  is_alone_ = local_is_first_worker_ && balancer_.has_only_first_worker(clock_.seconds());
  if (is_draining_ || pending_.empty()) return;
  if (control_.halt() || coordinator_.has_failed()) {
    is_draining_ = true;
    for (const auto& [number, pending] : pending_) {
      preempt(*pending);
      pending->event.ring();
    }
    return;
  }
  if (coordinator_.has_cold_worker()) pending_.begin()->second->event.ring();
  const double now = clock_.seconds();
  for (const LoadBalancer::Order& order : balancer_.assign(now)) {
    Pending& pending = *pending_.at(order.net);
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
    if (pending->request_id != 0 && pending->hook != nullptr && pending->hook->wants_state())
      coordinator_.tell(*pending->worker, Message::Kind::save, pending->request_id);
  }
}

}  // namespace shoal
