#include "train/dist/single_net.h"

#include "backend/forwarding_device.h"
#include "train/dist/async_net.h"
#include "train/dist/data_parallel.h"
#include "train/dist/islands.h"
#include "train/dist/preemption.h"
#include "train/dist/replicas.h"
#include "train/dist/work.h"

namespace shoal {
namespace {

/// A device for one swarm with no barrier. It sends each particle to a replica that has room, while
/// the body that asked sleeps. So each device scores as many as its speed allows.
class AsyncEvaluator final : public ForwardingDevice {
 public:
  AsyncEvaluator(Device& local, FiberPool& pool, const FitTask& task, Replicas& replicas)
      : ForwardingDevice(local), pool_(pool), task_(task), replicas_(replicas) {}

  /// The particles that such a worker should have. One waits behind each that a core runs.
  static Index room_of(Index slots, bool is_gpu) { return is_gpu ? slots : 2 * slots; }

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override {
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

 private:
  std::optional<Replicas::ReplicaState> take_room() {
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

  FiberPool& pool_;
  const FitTask& task_;
  Replicas& replicas_;
  std::mutex mutex_;                ///< For the next.
  std::map<Index, Index> pending_;  ///< By worker.
};

using WorkerState = Coordinator::Worker::State;

/// Trains in phases. One ends when the net should go on in another way, from its state.
class SingleNet final : public Preemption {
 public:
  SingleNet(Coordinator& coordinator, Dispatcher& dispatcher, const LocalDevice& local,
            const FitTask& task, std::string& state)
      : Preemption(task.hook, state),
        coordinator_(coordinator),
        dispatcher_(dispatcher),
        local_(local),
        control_(coordinator.control()),
        task_(task),
        is_swarm_(is_population(task.optim.optimizer)),
        width_(local.pool.width()) {
    task_.hook = this;
    const auto is_remote = [](const Coordinator::Worker& worker) { return worker.rank != 0; };
    if (is_swarm_ && std::ranges::any_of(coordinator.workers(), is_remote))
      islands_.emplace(coordinator, task_);
  }
  ~SingleNet() override { local_.pool.set_width(width_); }

  Fit run() {
    const bool can_share = is_swarm_ || AsyncNet::suits(task_) || DataParallel::splits_rows(task_);
    while (!faster_ && (can_share || local_.is_worker)) {
      is_preempted = false;
      Fit result = run_and_credit();
      if (!is_preempted) return result;
    }
    local_.pool.set_width(width_);
    return dispatcher_.fit(task_, faster_);
  }

 private:
  /// Credits the local device with all that no other worker did meanwhile.
  Fit run_and_credit() {
    const auto uncredited = [&] {
      auto work = static_cast<double>(control_.work);
      for (const WorkerStats& account : coordinator_.accounts()) work -= account.work;
      return work;
    };
    const double before = uncredited();
    const Stopwatch watch;
    double waited = 0;
    Fit result = run_phase(waited);
    if (local_.is_worker)
      coordinator_.credit(0, std::max(0.0, uncredited() - before),
                          result.outcome.was_stopped() ? 0 : 1,
                          is_async_ ? 0 : watch.seconds() - waited);
    return result;
  }

  Fit run_phase(double& waited) {
    const std::vector<Coordinator::Worker> workers = coordinator_.workers();
    const bool local_is_gpu = local_.is_worker && workers.front().info.is_gpu;
    if (!local_is_gpu) local_.pool.set_width(local_.pool.size());
    follow_workers();
    const auto fit_on = [&](Device& device, Replicas& replicas) {
      if (!local_.is_worker) replicas.await_one();
      return fit(device, local_.pool, task_, control_);
    };
    const auto is_other = [&](Index number, const Coordinator::Worker& /*worker*/) {
      return number > 0 || !local_.is_worker;
    };

    if (AsyncNet::suits(task_)) {
      std::vector<Index> threads;
      for (const Coordinator::Worker& worker : workers) {
        if (!worker.info.is_gpu) threads.push_back(worker.info.slots);
      }
      const AsyncNet::WorkSplit split(task_, std::ssize(workers), threads);
      Replicas replicas(coordinator_, task_, split.optim, is_other);
      AsyncNet net(local_.device, local_.pool,
                   local_.is_worker ? split.of(local_.pool.size(), local_is_gpu) : 0, split,
                   &replicas);
      return fit_on(net, replicas);
    }
    // A GPU that is this process's only device moves a swarm itself.
    const bool can_share = is_swarm_ ? !local_is_gpu : DataParallel::splits_rows(task_);
    awaits_help_ = can_share && !has_help_ && local_.is_worker;
    if (!can_share || awaits_help_) return fit(local_.device, local_.pool, task_, control_);
    if (is_swarm_ && task_.optim.async) {
      is_async_ = true;
      Index room = 0;
      for (const Coordinator::Worker& worker : workers)
        room +=
            worker.rank == 0 ? AsyncEvaluator::room_of(worker.info.slots, worker.info.is_gpu) : 0;
      local_.pool.set_width(static_cast<int>(std::max<Index>(room, local_.pool.size() + 1)));
      Replicas replicas(
          coordinator_, task_, task_.optim,
          [](Index /*number*/, const Coordinator::Worker& worker) { return worker.rank == 0; });
      AsyncEvaluator evaluator(local_.device, local_.pool, task_, replicas);
      return fit_on(evaluator, replicas);
    }
    Replicas replicas(coordinator_, task_, task_.optim,
                      [&](Index number, const Coordinator::Worker& worker) {
                        return is_other(number, worker) && (!is_swarm_ || worker.rank == 0);
                      });
    DataParallel parallel(local_.device, local_.is_worker, local_.pool, task_, replicas);
    Fit result = fit_on(parallel, replicas);
    waited = parallel.waited_seconds();
    return result;
  }

  void follow_workers() {
    version_ = coordinator_.version();
    coordinator_.warm_up(task_, DataParallel::splits_rows(task_));
    if (islands_) islands_->start_new_workers();
    fastest_.reset();
    const std::vector<Coordinator::Worker> workers = coordinator_.workers();
    for (Index number = local_.is_worker ? 1 : 0; number < std::ssize(workers); ++number) {
      const Coordinator::Worker& worker = workers[number];
      if (worker.state != WorkerState::ready) continue;
      has_help_ = has_help_ || worker.rank == 0 || !is_swarm_;
      const bool may_go = !islands_ && (worker.rank == 0 || coordinator_.can_travel(task_));
      if (may_go && worker.warm_speed > (fastest_ ? fastest_->second : 0))
        fastest_ = {number, worker.warm_speed};
    }
    measure_anew();
  }

  void measure_anew() {
    window_ = {};
    work_before_ = control_.work;
  }

  bool preempts() override {
    constexpr double kWindowSeconds = 0.3;
    constexpr double kLeastGain = 1.25;
    coordinator_.check();
    if (version_ != coordinator_.version()) follow_workers();
    if (fastest_ && window_.seconds() > kWindowSeconds && control_.work > work_before_) {
      const double speed = static_cast<double>(control_.work - work_before_) / window_.seconds();
      if (fastest_->second > kLeastGain * speed) faster_ = fastest_->first;
      measure_anew();
    }
    return is_preempted = faster_ || (awaits_help_ && has_help_);
  }

  [[nodiscard]] bool trades() const override { return islands_.has_value(); }
  Migrant trade(Migrant own) override { return islands_->trade(std::move(own)); }

  Coordinator& coordinator_;
  Dispatcher& dispatcher_;
  const LocalDevice& local_;
  JobControl& control_;
  FitTask task_;
  bool is_swarm_;
  int width_;
  std::optional<Islands> islands_;

  Index version_ = 0;  ///< Of the workers.
  bool has_help_ = false;
  bool awaits_help_ = false;
  bool is_async_ = false;
  std::optional<std::pair<Index, double>> fastest_;  ///< A worker, and its speed alone.
  std::optional<Index> faster_;                      ///< That worker, once it beats all together.
  Stopwatch window_;
  Index work_before_ = 0;
};

}  // namespace

Fit fit_single_net(Coordinator& coordinator, Dispatcher& dispatcher, const LocalDevice& local,
                   const FitTask& task) {
  std::string state(task.state());
  return SingleNet(coordinator, dispatcher, local, task, state).run();
}

}  // namespace shoal
