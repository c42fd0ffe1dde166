#pragma once

#include <future>

#include "backend/cpu/cpu_device.h"
#include "support/checkpoint_hooks.h"
#include "support/fake_mpi.h"
#include "train/dist/mpi_transport.h"
#include "train/dist/remote_node.h"
#include "train/dist/single_net.h"

namespace shoal::test {

/// A worker on the CPU, whose sessions call `before` ahead of each step, if it is given.
inline WorkerSpec test_worker(bool as_gpu = false, const std::function<void()>& before = {}) {
  struct Owner final : ForwardingDevice {
    Owner(std::unique_ptr<Device> own, const std::function<void()>& before)
        : ForwardingDevice(*own), cpu(std::move(own)), stepwise(*cpu, before) {
      if (before) point_to(stepwise);
    }
    std::unique_ptr<Device> cpu;
    OneStepDevice stepwise;
  };
  return {as_gpu ? 2 : 1, as_gpu, [=](FiberPool& pool) {
            if (as_gpu) pool.set_width(4);
            return WorkerSpec::Opened{
                std::make_unique<Owner>(std::make_unique<CpuDevice>(pool), before)};
          }};
}

/// A coordinator, and a thread for each further rank.
class TestCluster {
 public:
  explicit TestCluster(const std::vector<DeviceList>& others, double patience = 60,
                       const TaskLoader& task_loader = {})
      : mpi(1 + static_cast<int>(others.size())) {
    transport = std::make_unique<MpiTransport>(FakeMpi::functions(), patience);
    for (const DeviceList& device_list : others) {
      auto own = std::make_unique<MpiTransport>(FakeMpi::functions(), patience);
      ranks_.push_back(std::async(std::launch::async, [this, device_list, task_loader,
                                                       own = std::move(own)]() mutable {
        const auto closing = std::move(own);
        serve_coordinator(
            *closing, [&] { return device_list; }, task_loader, [&] { return is_stopped.load(); });
      }));
    }
  }

  FakeMpi mpi;
  std::atomic<bool> is_stopped{false};

 private:
  std::vector<std::future<void>> ranks_;

 public:
  std::unique_ptr<MpiTransport> transport;
};

/// What an Engine makes for a job.
struct TestJob {
  /// `before` is called ahead of each step that a body of its own takes.
  explicit TestJob(
      DeviceList device_list, Transport* transport = nullptr,
      const std::function<void()>& before = [] {})
      : home(cpu, before), coordinator(std::move(device_list), true, transport, control) {
    pool.set_width(dispatcher.width());
  }

  std::vector<Fit> fit_all(const std::deque<TestNet>& jobs) {
    std::vector<Fit> fits(jobs.size());
    pool.for_each(std::ssize(fits), [&](Index i) { fits[i] = dispatcher.fit(jobs[i].task()); });
    return fits;
  }
  Fit fit_alone(const FitTask& task, bool home_is_worker = true) {
    return fit_single_net(coordinator, dispatcher, {cpu, pool, home_is_worker}, task);
  }
  [[nodiscard]] double share_of(Index worker) const {
    return coordinator.accounts().at(worker).work / static_cast<double>(control.work);
  }

  Meter meter;
  JobControl control{meter};
  FiberPool pool{2};
  CpuDevice cpu{pool};
  OneStepDevice home;
  Coordinator coordinator;
  Dispatcher dispatcher{coordinator, pool, home};
};

}  // namespace shoal::test
