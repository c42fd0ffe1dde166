#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "backend/watched_device.h"
#include "support/problem.h"
#include "train/fit.h"

namespace shoal::test {
namespace {

class AsyncFit : public testing::Test {
 protected:
  AsyncFit() {
    for (Row& row : problem.rows) row.targets[0] = static_cast<float>(std::sin(2 * row.inputs[0]));
  }

  Fit run(ThreadPool& pool, const std::function<void(double)>& hook, std::uint64_t seed = 0) {
    const TableRows rows = problem.source();
    CpuDevice cpu(pool);
    WatchedDevice device(cpu, hook);
    JobControl control{meter};
    return fit(device, pool,
               {.arch = problem.arch,
                .optim = optim,
                .stop = stop,
                .training = rows,
                .validation = validates ? &rows : nullptr,
                .seed = seed,
                .start = problem.floats()},
               control);
  }

  [[nodiscard]] double loss_of(const Fit& fit) const {
    return reference_loss(problem.arch, {fit.weights.begin(), fit.weights.end()}, problem.rows);
  }

  Problem problem{2, "4:tanh", {Head{}}, 48};
  OptimizerConfig optim{.optimizer = Optimizer::pso, .epochs = 40, .population = 12, .async = true};
  StopRule stop;
  bool validates = false;
  Meter meter;
};

TEST_F(AsyncFit, OneWorkerGoesOnWhileTheOtherIsHeldUp) {
  ThreadPool pool(2);
  std::mutex mutex;
  std::condition_variable changed;
  std::array<Index, 2> scores{};
  const Index all = optim.epochs * optim.population;
  const Fit result = run(pool, [&](double) {
    std::unique_lock lock(mutex);
    ++scores[pool.worker()];
    changed.notify_all();
    // Behind a barrier, worker 0 would never get further than one generation.
    const Index wanted = pool.worker() == 1 ? all : 0;
    EXPECT_TRUE(changed.wait_for(lock, std::chrono::minutes(1),
                                 [&] { return scores[1] > 0 && scores[0] + scores[1] >= wanted; }));
  });
  EXPECT_THAT(scores, testing::ElementsAre(all - 1, 1));
  EXPECT_EQ(result.outcome.status, Status::completed);
  EXPECT_EQ(result.outcome.epochs, optim.epochs);
}

TEST_F(AsyncFit, ManyWorkersKeepOneBestThatTheWeightsEarn) {
  validates = true;
  for (const int threads : {1, 4, 16}) {
    ThreadPool pool(threads);
    const Fit result = run(pool, [](double) { std::this_thread::yield(); });
    const std::vector<float>& curve = result.outcome.curve.losses;
    ASSERT_EQ(result.outcome.curve.points(), optim.epochs);
    for (std::size_t i = 2; i < curve.size(); i += 2) EXPECT_LE(curve[i], curve[i - 2]);
    EXPECT_LE(loss_of(result), curve.back() + 1e-5);
    EXPECT_LT(loss_of(result), 0.8 * reference_loss(problem.arch, problem.weights, problem.rows));
  }
}

TEST_F(AsyncFit, StopsAtTheTargetOnInterruptionAndOnAnError) {
  ThreadPool pool(3);
  optim.epochs = 1'000'000'000;
  stop.target_loss = 0.9 * reference_loss(problem.arch, problem.weights, problem.rows);
  const Fit reached = run(pool, [](double) {});
  EXPECT_EQ(reached.outcome.status, Status::reached_target);
  EXPECT_LE(loss_of(reached), *stop.target_loss + 1e-5);

  stop = {};
  std::atomic<int> calls{0};
  const auto breaks = [&](double) {
    if (++calls == 50) fail("the device broke");
  };
  EXPECT_THROW(run(pool, breaks), Error);
  const Fit stopped = run(pool, [&](double) {
    if (++calls > 200) meter.stop = true;
  });
  EXPECT_EQ(stopped.outcome.status, Status::interrupted);
  EXPECT_TRUE(stopped.outcome.has_weights);
}

}  // namespace
}  // namespace shoal::test
