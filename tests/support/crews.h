#pragma once

#include <future>

#include "cluster/mpi_wire.h"
#include "cpu/cpu_device.h"
#include "crew/outpost.h"
#include "crew/solo.h"
#include "support/fake_mpi.h"
#include "support/minders.h"

namespace shoal::test {

/// A lane on the CPU, whose learners call `before` ahead of each step, if it is given.
inline LaneSpec test_lane(bool as_gpu = false, const std::function<void()>& before = {}) {
  struct Owner final : ForwardingDevice {
    Owner(std::unique_ptr<Device> own, const std::function<void()>& before)
        : ForwardingDevice(*own), cpu(std::move(own)), stepwise(*cpu, before) {
      if (before) point_to(stepwise);
    }
    std::unique_ptr<Device> cpu;
    OneStepDevice stepwise;
  };
  return {
      as_gpu ? 2 : 1, as_gpu, [=](FiberPool& pool) {
        if (as_gpu) pool.set_width(4);
        return LaneSpec::Opened{std::make_unique<Owner>(std::make_unique<CpuDevice>(pool), before)};
      }};
}

/// A lead, and a thread for each further rank.
class TestCluster {
 public:
  explicit TestCluster(const std::vector<Roster>& others, double patience = 60)
      : mpi(1 + static_cast<int>(others.size())) {
    wire = std::make_unique<MpiWire>(FakeMpi::functions(), patience);
    for (const Roster& roster : others) {
      auto own = std::make_unique<MpiWire>(FakeMpi::functions(), patience);
      ranks_.push_back(
          std::async(std::launch::async, [this, roster, own = std::move(own)]() mutable {
            const auto closing = std::move(own);
            serve_lead(
                *closing, [&] { return roster; }, [&] { return is_stopped.load(); });
          }));
    }
  }

  FakeMpi mpi;
  std::atomic<bool> is_stopped{false};

 private:
  std::vector<std::future<void>> ranks_;

 public:
  std::unique_ptr<MpiWire> wire;
};

/// What an Engine makes for a job.
struct TestJob {
  /// `before` is called ahead of each step that a body of its own takes.
  explicit TestJob(
      Roster roster, Wire* wire = nullptr, const std::function<void()>& before = [] {})
      : home(cpu, before), crew(std::move(roster), true, wire, control) {
    pool.set_width(dispatcher.width());
  }

  std::vector<Fit> fit_all(const std::deque<Errand>& errands) {
    std::vector<Fit> fits(errands.size());
    pool.for_each(std::ssize(fits), [&](Index i) { fits[i] = dispatcher.fit(errands[i].task()); });
    return fits;
  }
  Fit fit_alone(const FitTask& task, bool home_is_lane = true) {
    return fit_solo(crew, dispatcher, {cpu, pool, home_is_lane}, task);
  }
  [[nodiscard]] double share_of(Index lane) const {
    return crew.accounts().at(lane).work / static_cast<double>(control.work);
  }

  Meter meter;
  JobControl control{meter};
  FiberPool pool{2};
  CpuDevice cpu{pool};
  OneStepDevice home;
  Crew crew;
  Dispatcher dispatcher{crew, pool, home};
};

}  // namespace shoal::test
