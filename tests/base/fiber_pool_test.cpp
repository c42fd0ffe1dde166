#include "base/fiber_pool.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <thread>

#include <gtest/gtest.h>

#include "base/fiber.h"
#include "base/loop.h"

namespace shoal::test {
namespace {

/// Counts those who wait at each service.
class Counter {
 public:
  explicit Counter(FiberPool& pool) : pool_(pool) {}

  void queue() {
    ++waiting_;
    const Index ticket = served_;
    pool_.wait_for([this] {
      crowds.push_back(waiting_.exchange(0));
      ++served_;
    });
    EXPECT_GT(served_, ticket);
  }

  std::vector<Index> crowds;

 private:
  FiberPool& pool_;
  std::atomic<Index> waiting_{0};
  std::atomic<Index> served_{0};
};

TEST(Fiber, CatchesOnItsOwnStackAndIsUnwoundWhenDestroyed) {
  const auto caught = std::make_shared<int>(0);
  {
    const Fiber never_started([caught] { *caught = -100; });
    Fiber fiber([&] {
      for (const std::vector held{caught};; fiber.suspend()) {
        try {
          throw std::runtime_error("within");
        } catch (const std::runtime_error&) {
          ++*held.front();
        }
      }
    });
    fiber.resume();
    fiber.resume();
    EXPECT_EQ(caught.use_count(), 3);
  }
  EXPECT_EQ(*caught, 2);
  EXPECT_EQ(caught.use_count(), 1);
}

TEST(FiberPool, ServesAsManyAtOnceAsItsWidthAllows) {
  FiberPool pool(1);
  pool.set_width(40);
  Counter counter(pool);
  pool.for_each(100, [&](Index) {
    counter.queue();
    counter.queue();
  });
  EXPECT_EQ(counter.crowds, (std::vector<Index>{40, 40, 40, 40, 20, 20}));
}

TEST(FiberPool, OtherThreadsPrepareTheNextHalfDuringAService) {
  FiberPool pool(2);
  pool.set_width(40);
  std::atomic<int> begun{0};
  std::atomic<bool> is_serving{false};
  int services = 0;
  const std::function<void()> service = [&] {
    ++services;
    is_serving = true;
    while (begun < 40) std::this_thread::yield();
  };
  pool.for_each(40, [&](Index item) {
    // The first service needs only 20, and does not end until all have begun.
    while (item == 30 && !is_serving) std::this_thread::yield();
    ++begun;
    pool.wait_for(service);
  });
  EXPECT_EQ(services, 2);
}

TEST(FiberPool, ALoopCanAskForFewer) {
  FiberPool pool(2);
  pool.set_width(40);
  Counter counter(pool);
  std::atomic<Index> sum{0};
  pool.for_each(12, 5, [&](Index i) {
    counter.queue();
    sum += i;
  });
  EXPECT_EQ(counter.crowds, (std::vector<Index>{5, 5, 2}));
  EXPECT_EQ(sum, 66);
}

TEST(FiberPool, NestedLoopsJoinTheCrowdAndEachItemRunsOnce) {
  FiberPool pool(3);
  pool.set_width(128);
  Counter counter(pool);
  std::vector<int> runs(60);
  pool.for_each(3, [&](Index outer) {
    pool.for_each(4, [&](Index middle) {
      pool.for_each(5, [&](Index inner) {
        counter.queue();
        ++runs[outer * 20 + middle * 5 + inner];
      });
    });
  });
  EXPECT_EQ(counter.crowds, std::vector<Index>{60});
  EXPECT_EQ(std::ranges::count(runs, 1), 60);
}

TEST(FiberPool, UnevenLoopsFinishAtAnyWidth) {
  for (const int width : {3, 5, 17, 200}) {
    FiberPool pool(2);
    pool.set_width(width);
    Counter counter(pool);
    std::atomic<Index> total{0};
    pool.for_each(30, [&](Index outer) {
      pool.for_each(outer % 7, [&](Index inner) {
        for (Index i = 0; i < (outer + inner) % 3; ++i) counter.queue();
        ++total;
      });
    });
    EXPECT_EQ(total, 85);
    EXPECT_LE(std::ranges::max(counter.crowds), width);
  }
}

TEST(FiberPool, TheLowestErrorComesOutAndThePoolGoesOn) {
  FiberPool pool(2);
  pool.set_width(16);
  Counter counter(pool);
  try {
    pool.for_each(8, [&](Index i) {
      counter.queue();
      if (i >= 5) throw std::runtime_error(std::to_string(i));
      counter.queue();
    });
    FAIL() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "5");
  }
  counter.queue();
  EXPECT_EQ(counter.crowds, (std::vector<Index>{8, 5, 1}));
}

TEST(OpenLoops, ItemsMayComeWhileAServiceRuns) {
  constexpr int kItems = 300;
  FiberPool pool(2);
  pool.set_width(kItems);
  std::atomic<int> done{0};
  const std::function<void()> service = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  const std::function<void(Index)> body = [&](Index) {
    for (int round = 0; round < 3; ++round) pool.wait_for(service);
    ++done;
  };
  Loop loop(0, body, 1);
  loop.is_open = true;
  const std::jthread sender([&] {
    for (int item = 0; item < kItems; ++item) {
      pool.amend([&] { loop.add_item(); });
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    pool.amend([&] { loop.is_open = false; });
  });
  pool.serve(loop);
  EXPECT_EQ(done, kItems);
}

}  // namespace
}  // namespace shoal::test
