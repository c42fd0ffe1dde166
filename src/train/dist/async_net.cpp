#include "train/dist/async_net.h"

#include <set>

#include "train/dist/parameter_server.h"

namespace shoal {

AsyncNet::WorkSplit::WorkSplit(const FitTask& task, Index workers,
                               std::span<const Index> cpu_threads)
    : optim(task.optim) {
  // Fewer rows would leave a vector's lanes empty.
  const Index batch = optim.batch_rows(task.training.size());
  most_per_worker = std::max<Index>(1, batch / kVectorPad / workers);
  Index trainers = workers - std::ssize(cpu_threads);
  for (const Index threads : cpu_threads) trainers += of(threads, false);
  optim.batch = std::min(batch, round_up(ceil_div(batch, trainers), kVectorPad));
  // Adam's mean of the gradients should span as many rows as it would have, but not so many steps
  // that it lags.
  optim.beta1 = std::pow(
      optim.beta1, std::max(0.5F, static_cast<float>(optim.batch) / static_cast<float>(batch)));
  optim.epoch_steps = ceil_div(optim.epoch_steps * batch, optim.batch);
}

class AsyncNet::AsyncSession final : public TrainSession {
 public:
  AsyncSession(AsyncNet& net, const Architecture& arch, const OptimizerConfig& optim,
               const RowSource& rows, const TrainState& state)
      : net_(net),
        arch_(arch),
        optim_(net.split_.optim),
        rows_(rows),
        whole_epoch_(optim.steps_per_epoch(rows.size())),
        epoch_(optim_.steps_per_epoch(rows.size())),
        now_(state),
        server_(std::span(state.weights).first(arch.weights()),
                {own_step(state.step), optim.epochs * epoch_, epoch_,
                 net.replicas_ != nullptr ? 5e-3 : 5e-4}),
        threads_(net.pool_.size()) {}

  ~AsyncSession() override { stop_replicas(); }

  const TrainClock& advance(Index most) override {
    constexpr double kPollSeconds = 0.05;
    const Index goal = now_.step + most;
    const Index own_goal = own_step(goal);
    limit_ = own_goal + epoch_;  // Replicas go on while the coordinator validates.
    const Stopwatch watch;
    const auto work = [&](Index /*trainer*/) {
      const int thread = net_.pool_.worker();
      std::optional<TrainState>& own = threads_[thread];
      for (auto run = server_.sync(thread, nullptr, own_goal); run;) {
        if (!own) own.emplace(optim_, run->weights, now_.seed);
        // A thread that waits within its local steps joins no loop but theirs.
        run_local_steps(net_.local_, arch_, optim_, rows_, *own, *run);
        run = server_.sync(thread, &*run, watch.seconds() < kPollSeconds ? own_goal : 0);
      }
    };
    ParameterServer::EpochSums sums{};
    while (true) {
      const Index replicas = start_replicas();
      net_.pool_.for_each(std::max<Index>(net_.local_workers_, replicas == 0 ? 1 : 0), work);
      sums = server_.sums();
      const bool is_due = sums.claimed >= own_goal || watch.seconds() >= kPollSeconds;
      if (!std::isfinite(sums.loss) || (is_due && (has_loss_ || sums.merged > 0))) break;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (own_goal == optim_.epochs * epoch_ && sums.claimed >= own_goal) stop_replicas();

    has_loss_ = true;
    if (sums.merged > 0 || !std::isfinite(sums.loss)) now_.epoch_loss = sums.loss;
    now_.step = sums.claimed >= own_goal ? goal
                                         : sums.claimed / epoch_ * whole_epoch_ +
                                               sums.claimed % epoch_ * whole_epoch_ / epoch_;
    if (now_.step == goal) server_.reset_sums();
    return now_;
  }

  Snapshot weights() override { return host_weights(net_.local_, arch_, server_.weights()); }

  /// The trainers' moments are not kept.
  TrainState state() override {
    TrainState state(optim_, server_.weights(), now_.seed);
    state.step = now_.step;
    return state;
  }

 private:
  /// In the trainers' smaller steps.
  [[nodiscard]] Index own_step(Index step) const {
    return step / whole_epoch_ * epoch_ + ceil_div(step % whole_epoch_ * epoch_, whole_epoch_);
  }

  /// Gives local steps to each idle trainer of the replicas. Returns how many replicas there are.
  Index start_replicas() {
    if (net_.replicas_ == nullptr) return 0;
    const std::vector<Replicas::ReplicaState> replicas = net_.replicas_->present();
    for (const Replicas::ReplicaState& replica : replicas) {
      for (Index i = 0; i < net_.split_.of(replica.slots, replica.is_gpu); ++i) {
        const Index trainer = ((replica.worker + 1) << 20) + i;
        std::unique_lock lock(mutex_);
        const bool was_idle = busy_.insert(trainer).second;
        lock.unlock();
        if (was_idle) dispatch(replica, trainer, nullptr);
      }
    }
    return std::ssize(replicas);
  }

  void dispatch(const Replicas::ReplicaState& replica, Index trainer, const LocalSteps* done) {
    const auto then = [this, replica, trainer](const Message* message) {
      if (message == nullptr) return mark_idle(trainer);
      const auto run = message->read<LocalSteps>();
      dispatch(replica, trainer, &run);
    };
    const auto run = server_.sync(trainer, done, limit_);
    const auto work =
        static_cast<double>(optim_.batch * rows_.steps_per_row() * arch_.training_work());
    if (!run || !net_.replicas_->ask(replica, Message::Kind::local_steps, pack(trainer, *run),
                                     static_cast<double>(run->steps) * work, then))
      mark_idle(trainer);
  }

  void mark_idle(Index trainer) {
    server_.sync(trainer, nullptr, 0);
    const std::lock_guard lock(mutex_);
    busy_.erase(trainer);
  }

  void stop_replicas() {
    if (limit_.exchange(0) > 0 && net_.replicas_ != nullptr) net_.replicas_->settle();
  }

  AsyncNet& net_;
  const Architecture& arch_;
  const OptimizerConfig& optim_;
  const RowSource& rows_;
  Index whole_epoch_;  ///< In the task's steps,
  Index epoch_;        ///< and in the trainers'.
  TrainClock now_;
  bool has_loss_ = false;
  ParameterServer server_;
  std::vector<std::optional<TrainState>> threads_;
  std::atomic<Index> limit_{0};  ///< For the replicas.
  std::mutex mutex_;             ///< For the next.
  std::set<Index> busy_;         ///< Their trainers that are taking steps.
};

std::unique_ptr<TrainSession> AsyncNet::session(const Architecture& arch,
                                                const OptimizerConfig& optim, const RowSource& rows,
                                                TrainStart start) {
  return std::make_unique<AsyncSession>(*this, arch, optim, rows, std::move(start).state());
}

Fit fit_on_threads(Device& cpu, ThreadPool& pool, const FitTask& task, JobControl& control) {
  if (!AsyncNet::suits(task)) return fit(cpu, pool, task, control);
  const AsyncNet::WorkSplit split(task, 1, std::array<Index, 1>{pool.size()});
  const Index trainers = split.of(pool.size(), false);
  AsyncNet net(cpu, pool, trainers, split, nullptr);
  return fit(trainers > 1 ? net : cpu, pool, task, control);
}

}  // namespace shoal
