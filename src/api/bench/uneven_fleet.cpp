// A fleet on three devices whose speeds are known, since they sleep for most of the time.

#include "api/bench/workload.h"
#include "train/dist/work.h"

namespace shoal {
namespace {

/// Takes steps on the CPU, and then waits until `speed` multiply-adds a second would have.
class ThrottledDevice final : public ForwardingDevice {
 public:
  ThrottledDevice(std::unique_ptr<Device> cpu, std::function<double()> speed)
      : ForwardingDevice(*cpu), cpu_(std::move(cpu)), speed_(std::move(speed)) {}

  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override {
    const Index step = start.clock().step;
    return std::make_unique<Session>(*this, static_cast<double>(optim.batch * arch.training_work()),
                                     step, cpu_->session(arch, optim, rows, std::move(start)));
  }

 private:
  struct Session final : TrainSession {
    Session(ThrottledDevice& device, double work, Index step, std::unique_ptr<TrainSession> inner)
        : device(device), step_work(work), step(step), inner(std::move(inner)) {}

    const TrainClock& advance(Index most) override {
      const Stopwatch watch;
      const double step_seconds = step_work / device.speed_();
      const TrainClock& now =
          inner->advance(std::clamp<Index>(std::llround(0.01 / step_seconds), 1, most));
      // What one sleep overshoots comes off the next.
      device.owed_ += static_cast<double>(now.step - std::exchange(step, now.step)) * step_seconds;
      std::this_thread::sleep_for(std::chrono::duration<double>(device.owed_ - watch.seconds()));
      device.owed_ -= watch.seconds();
      return now;
    }
    Snapshot weights() override { return inner->weights(); }
    TrainState state() override { return inner->state(); }

    ThrottledDevice& device;
    double step_work;
    Index step;
    std::unique_ptr<TrainSession> inner;
  };

  std::unique_ptr<Device> cpu_;
  std::function<double()> speed_;
  double owed_ = 0;
};

}  // namespace

Measurement measure_uneven(const Workload& workload, Engine& engine) {
  require_cpu(engine);
  constexpr std::array kSpeeds{2.5e8, 1e9, 5e9};
  constexpr double kSlowedTo = 0.1;
  const double all = kSpeeds[0] + kSpeeds[1] + kSpeeds[2];
  const Architecture arch = workload.arch();
  const auto rows = workload.rows_of(0);
  const auto start = Workload::start(arch, 0);
  std::vector<FitTask> tasks;
  double work = 0;
  for (Index net = 0; net < workload.nets; ++net) {
    // The longest is twenty times the shortest.
    OptimizerConfig optim = workload.config().optimizer_for(arch, workload.rows);
    optim.epochs = optim.epochs * 20 / (1 + 19 * net / (workload.nets - 1));
    tasks.push_back({.arch = arch, .optim = optim, .stop = {}, .training = *rows, .start = start});
    work += work_of(tasks.back());
  }

  // Returns its time over the ideal. The worker numbered `slowed`, if any, slows down halfway.
  double seconds = 0;
  const auto run = [&](std::size_t slowed) {
    const double halfway = work / all / 2;
    Meter meter;
    JobControl control{meter};
    engine.device_list.emplace();
    for (std::size_t worker = 0; worker < kSpeeds.size(); ++worker) {
      const auto speed = [&, worker] {
        return kSpeeds[worker] *
               (worker == slowed && control.clock.seconds() > halfway ? kSlowedTo : 1);
      };
      engine.device_list->workers.push_back(
          {1, false, [speed](FiberPool& pool) {
             return WorkerSpec::Opened{
                 std::make_unique<ThrottledDevice>(std::make_unique<CpuDevice>(pool), speed)};
           }});
    }
    engine.train({[] { return Load(); }, [] { return 0.0; }}, control, [&] {
      engine.pool.for_each(workload.nets, [&](Index net) {
        engine.run_here([&](TaskContext& context) { context.fit("", tasks[net], nullptr); }, {},
                        control, false);
      });
    });
    seconds = control.clock.seconds();
    engine.device_list.reset();
    const double lost = slowed < kSpeeds.size() ? (1 - kSlowedTo) * kSpeeds[slowed] : 0;
    return seconds / (halfway + work / 2 / (all - lost));
  };
  const std::array slowed{run(0), run(1), run(2)};
  const double steady = run(kSpeeds.size());
  return {
      seconds,
      2 * work,
      fmt::format("{} nets of unequal length on three devices with speeds 1:4:20", workload.nets),
      fmt::format("That is {:.3f} times the ideal. With one of the three ten times slower from "
                  "halfway on: {:.3f}\n",
                  steady, fmt::join(slowed, ", ")),
      {{"over_ideal", steady}, {"over_ideal_when_slowed", slowed}}};
}

}  // namespace shoal
