#include "train/dist/async_net.h"

#include <set>

#include "train/dist/parameter_server.h"

namespace shoal {

AsyncNet::Shifts::Shifts(const FitTask& task, Index workers, std::span<const Index> cpu_threads)
    : optim(task.optim) {
  // Fewer rows would leave a vector's workers empty.
  const Index batch = optim.batch_rows(task.training.size());
  most_in_lane = std::max<Index>(1, batch / kVectorPad / workers);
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
        optim_(net.shifts_.optim),
        rows_(rows),
        whole_epoch_(optim.steps_per_epoch(rows.size())),
        epoch_(optim_.steps_per_epoch(rows.size())),
        now_(state),
        server_(std::span(state.weights).first(arch.weights()),
                {own_step(state.step), optim.epochs * epoch_, epoch_,
                 net.replicas_ != nullptr ? 5e-3 : 5e-4}),
        threads_(net.pool_.size()) {}

  ~AsyncSession() override { end_partners(); }

  const TrainClock& advance(Index most) override {
    constexpr double kLegSeconds = 0.05;
    const Index goal = now_.step + most;
    const Index own_goal = own_step(goal);
    limit_ = own_goal + epoch_;  // Replicas go on while the coordinator validates.
    const Stopwatch leg;
    const auto work = [&](Index /*trainer*/) {
      const int thread = net_.pool_.worker();
      std::optional<TrainState>& own = threads_[thread];
      for (auto local_steps = server_.turn(thread, nullptr, own_goal); local_steps;) {
        if (!own) own.emplace(optim_, local_steps->weights, now_.seed);
        // A thread that waits within its run of steps joins no loop but the run of steps's own.
        run_local_steps(net_.home_, arch_, optim_, rows_, *own, *local_steps);
        local_steps =
            server_.turn(thread, &*local_steps, leg.seconds() < kLegSeconds ? own_goal : 0);
      }
    };
    ParameterServer::EpochSums tally{};
    while (true) {
      const Index replicas = start_partners();
      net_.pool_.for_each(std::max<Index>(net_.home_workers_, replicas == 0 ? 1 : 0), work);
      tally = server_.tally();
      const bool is_due = tally.claimed >= own_goal || leg.seconds() >= kLegSeconds;
      if (!std::isfinite(tally.loss) || (is_due && (has_loss_ || tally.merged > 0))) break;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (own_goal == optim_.epochs * epoch_ && tally.claimed >= own_goal) end_partners();

    has_loss_ = true;
    if (tally.merged > 0 || !std::isfinite(tally.loss)) now_.epoch_loss = tally.loss;
    now_.step = tally.claimed >= own_goal ? goal
                                          : tally.claimed / epoch_ * whole_epoch_ +
                                                tally.claimed % epoch_ * whole_epoch_ / epoch_;
    if (now_.step == goal) server_.reset_tally();
    return now_;
  }

  Snapshot weights() override { return host_weights(net_.home_, arch_, server_.weights()); }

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

  /// Gives each of their trainers that has none a run of steps. Returns how many replicas there
  /// are.
  Index start_partners() {
    if (net_.replicas_ == nullptr) return 0;
    const std::vector<Replicas::ReplicaState> replicas = net_.replicas_->present();
    for (const Replicas::ReplicaState& replica : replicas) {
      for (Index i = 0; i < net_.shifts_.of(replica.slots, replica.is_gpu); ++i) {
        const Index trainer = ((replica.worker + 1) << 20) + i;
        std::unique_lock lock(mutex_);
        const bool was_idle = away_.insert(trainer).second;
        lock.unlock();
        if (was_idle) send_out(replica, trainer, nullptr);
      }
    }
    return std::ssize(replicas);
  }

  void send_out(const Replicas::ReplicaState& replica, Index trainer, const LocalSteps* done) {
    const auto then = [this, replica, trainer](const Message* message) {
      if (message == nullptr) return bring_in(trainer);
      const auto local_steps = message->read<LocalSteps>();
      send_out(replica, trainer, &local_steps);
    };
    const auto local_steps = server_.turn(trainer, done, limit_);
    const auto work =
        static_cast<double>(optim_.batch * rows_.steps_per_row() * arch_.training_work());
    if (!local_steps ||
        !net_.replicas_->ask(replica, Message::Kind::local_steps, pack(trainer, *local_steps),
                             static_cast<double>(local_steps->steps) * work, then))
      bring_in(trainer);
  }

  void bring_in(Index trainer) {
    server_.turn(trainer, nullptr, 0);
    const std::lock_guard lock(mutex_);
    away_.erase(trainer);
  }

  void end_partners() {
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
  std::set<Index> away_;         ///< Their trainers that have a run of steps.
};

std::unique_ptr<TrainSession> AsyncNet::session(const Architecture& arch,
                                                const OptimizerConfig& optim, const RowSource& rows,
                                                TrainState state) {
  return std::make_unique<AsyncSession>(*this, arch, optim, rows, state);
}

Fit fit_on_threads(Device& cpu, ThreadPool& pool, const FitTask& task, JobControl& control) {
  if (!AsyncNet::suits(task)) return fit(cpu, pool, task, control);
  const AsyncNet::Shifts shifts(task, 1, std::array<Index, 1>{pool.size()});
  const Index trainers = shifts.of(pool.size(), false);
  AsyncNet net(cpu, pool, trainers, shifts, nullptr);
  return fit(trainers > 1 ? net : cpu, pool, task, control);
}

}  // namespace shoal
