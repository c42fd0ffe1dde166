#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "base/fail.h"
#include "support/files.h"

namespace shoal::test {
namespace {

TEST(ThreadPool, NestedLoopsRunEachIndexOnceAndShareNoWorkerNumber) {
  ThreadPool pool(4);
  std::vector<int> visits(6000);
  std::vector<std::atomic<int>> users(4);
  std::atomic<int> clashes{0};
  pool.for_each(20, [&](Index a) {
    pool.for_each(10, [&](Index b) {
      pool.for_each(30, [&](Index c) {
        clashes += users.at(pool.worker())++;
        ++visits[(a * 10 + b) * 30 + c];
        --users.at(pool.worker());
      });
    });
  });
  EXPECT_EQ(std::ranges::count(visits, 1), 6000);
  EXPECT_EQ(clashes, 0);
}

TEST(ThreadPool, IdleThreadsJoinAnInnerLoop) {
  ThreadPool pool(3);
  std::atomic<int> arrived{0};
  std::vector<int> workers(3);
  pool.for_each(2, [&](Index outer) {
    pool.for_each(outer == 1 ? 3 : 0, [&](Index i) {
      ++arrived;
      while (arrived < 3) std::this_thread::yield();
      workers[i] = pool.worker();
    });
  });
  std::ranges::sort(workers);
  EXPECT_EQ(workers, (std::vector{0, 1, 2}));
}

TEST(ThreadPool, RethrowsTheFirstFailureAndStaysUsable) {
  ThreadPool pool(3);
  const auto body = [](Index i) {
    if (i >= 40) fail("item {}", i);
  };
  for (int round = 0; round < 20; ++round)
    EXPECT_EQ(error_of([&] { pool.for_each(100, body); }), "item 40");
}

}  // namespace
}  // namespace shoal::test
