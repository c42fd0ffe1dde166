#include "crew/async_net.h"

#include <set>

#include "crew/centre.h"

namespace shoal {

AsyncNet::Shifts::Shifts(const FitTask& task, Index lanes, std::span<const Index> cpu_threads)
    : recipe(task.recipe) {
  // Fewer rows would leave a vector's lanes empty.
  const Index batch = recipe.batch_rows(task.training.size());
  most_in_lane = std::max<Index>(1, batch / kVectorPad / lanes);
  Index workers = lanes - std::ssize(cpu_threads);
  for (const Index threads : cpu_threads) workers += of(threads, false);
  recipe.batch = std::min(batch, round_up(ceil_div(batch, workers), kVectorPad));
  // Adam's mean of the gradients should span as many rows as it would have, but not so many steps
  // that it lags.
  recipe.beta1 = std::pow(
      recipe.beta1, std::max(0.5F, static_cast<float>(recipe.batch) / static_cast<float>(batch)));
  recipe.epoch_steps = ceil_div(recipe.epoch_steps * batch, recipe.batch);
}

class AsyncNet::AsyncLearner final : public Learner {
 public:
  AsyncLearner(AsyncNet& net, const Plan& plan, const Recipe& recipe, const RowSource& rows,
               const TrainState& state)
      : net_(net),
        plan_(plan),
        recipe_(net.shifts_.recipe),
        rows_(rows),
        whole_epoch_(recipe.steps_per_epoch(rows.size())),
        epoch_(recipe_.steps_per_epoch(rows.size())),
        now_(state),
        centre_(std::span(state.weights).first(plan.weights()),
                {own_step(state.step), recipe.epochs * epoch_, epoch_,
                 net.partners_ != nullptr ? 5e-3 : 5e-4}),
        threads_(net.pool_.size()) {}

  ~AsyncLearner() override { end_partners(); }

  const TrainClock& advance(Index most) override {
    constexpr double kLegSeconds = 0.05;
    const Index goal = now_.step + most;
    const Index own_goal = own_step(goal);
    limit_ = own_goal + epoch_;  // Partners go on while the lead validates.
    const Stopwatch leg;
    const auto work = [&](Index /*worker*/) {
      const int thread = net_.pool_.worker();
      std::optional<TrainState>& own = threads_[thread];
      for (auto stint = centre_.turn(thread, nullptr, own_goal); stint;) {
        if (!own) own.emplace(recipe_, stint->weights, now_.seed);
        // A thread that waits within its stint joins no loop but the stint's own.
        run_stint(net_.home_, plan_, recipe_, rows_, *own, *stint);
        stint = centre_.turn(thread, &*stint, leg.seconds() < kLegSeconds ? own_goal : 0);
      }
    };
    Centre::Tally tally{};
    while (true) {
      const Index partners = start_partners();
      net_.pool_.for_each(std::max<Index>(net_.home_workers_, partners == 0 ? 1 : 0), work);
      tally = centre_.tally();
      const bool is_due = tally.claimed >= own_goal || leg.seconds() >= kLegSeconds;
      if (!std::isfinite(tally.loss) || (is_due && (has_loss_ || tally.merged > 0))) break;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (own_goal == recipe_.epochs * epoch_ && tally.claimed >= own_goal) end_partners();

    has_loss_ = true;
    if (tally.merged > 0 || !std::isfinite(tally.loss)) now_.epoch_loss = tally.loss;
    now_.step = tally.claimed >= own_goal ? goal
                                          : tally.claimed / epoch_ * whole_epoch_ +
                                                tally.claimed % epoch_ * whole_epoch_ / epoch_;
    if (now_.step == goal) centre_.reset_tally();
    return now_;
  }

  Snapshot weights() override { return host_weights(net_.home_, plan_, centre_.weights()); }

  /// The workers' moments are not kept.
  TrainState state() override {
    TrainState state(recipe_, centre_.weights(), now_.seed);
    state.step = now_.step;
    return state;
  }

 private:
  /// In the workers' smaller steps.
  [[nodiscard]] Index own_step(Index step) const {
    return step / whole_epoch_ * epoch_ + ceil_div(step % whole_epoch_ * epoch_, whole_epoch_);
  }

  /// Gives each of their workers that has none a stint. Returns how many partners there are.
  Index start_partners() {
    if (net_.partners_ == nullptr) return 0;
    const std::vector<Partners::Partner> partners = net_.partners_->present();
    for (const Partners::Partner& partner : partners) {
      for (Index i = 0; i < net_.shifts_.of(partner.slots, partner.is_gpu); ++i) {
        const Index worker = ((partner.lane + 1) << 20) + i;
        std::unique_lock lock(mutex_);
        const bool was_idle = away_.insert(worker).second;
        lock.unlock();
        if (was_idle) send_out(partner, worker, nullptr);
      }
    }
    return std::ssize(partners);
  }

  void send_out(const Partners::Partner& partner, Index worker, const Stint* done) {
    const auto then = [this, partner, worker](const Letter* letter) {
      if (letter == nullptr) return bring_in(worker);
      const auto stint = letter->read<Stint>();
      send_out(partner, worker, &stint);
    };
    const auto stint = centre_.turn(worker, done, limit_);
    const auto work =
        static_cast<double>(recipe_.batch * rows_.steps_per_row() * plan_.training_work());
    if (!stint || !net_.partners_->ask(partner, Letter::Kind::stint, pack(worker, *stint),
                                       static_cast<double>(stint->steps) * work, then))
      bring_in(worker);
  }

  void bring_in(Index worker) {
    centre_.turn(worker, nullptr, 0);
    const std::lock_guard lock(mutex_);
    away_.erase(worker);
  }

  void end_partners() {
    if (limit_.exchange(0) > 0 && net_.partners_ != nullptr) net_.partners_->settle();
  }

  AsyncNet& net_;
  const Plan& plan_;
  const Recipe& recipe_;
  const RowSource& rows_;
  Index whole_epoch_;  ///< In the task's steps,
  Index epoch_;        ///< and in the workers'.
  TrainClock now_;
  bool has_loss_ = false;
  Centre centre_;
  std::vector<std::optional<TrainState>> threads_;
  std::atomic<Index> limit_{0};  ///< For the partners.
  std::mutex mutex_;             ///< For the next.
  std::set<Index> away_;         ///< Their workers that have a stint.
};

std::unique_ptr<Learner> AsyncNet::learner(const Plan& plan, const Recipe& recipe,
                                           const RowSource& rows, TrainState state) {
  return std::make_unique<AsyncLearner>(*this, plan, recipe, rows, state);
}

Fit fit_on_threads(Device& cpu, ThreadPool& pool, const FitTask& task, JobControl& control) {
  if (!AsyncNet::suits(task)) return fit(cpu, pool, task, control);
  const AsyncNet::Shifts shifts(task, 1, std::array<Index, 1>{pool.size()});
  const Index workers = shifts.of(pool.size(), false);
  AsyncNet net(cpu, pool, workers, shifts, nullptr);
  return fit(workers > 1 ? net : cpu, pool, task, control);
}

}  // namespace shoal
