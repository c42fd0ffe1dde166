#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "base/loop.h"
#include "train/dist/worker.h"

namespace shoal {

/// A worker's device, with threads of its own that run jobs as they come.
class WorkerPool {
 public:
  /// Throws if the device cannot be opened.
  explicit WorkerPool(const WorkerSpec& spec);
  /// Waits for all jobs.
  ~WorkerPool();

  [[nodiscard]] const WorkerInfo& info() const { return info_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] FiberPool& pool() { return pool_; }

  /// Jobs start in order, as many at once as it has slots. One must not throw.
  void post(std::function<void()> job, bool counts_as_work);
  /// The time in which it has had work.
  [[nodiscard]] double busy_seconds() const;

 private:
  void run_next();
  void add_busy(Index jobs);

  FiberPool pool_;
  std::unique_ptr<Device> device_;
  WorkerInfo info_;
  std::function<void(Index)> body_ = [this](Index) { run_next(); };
  Loop loop_{0, body_, 1};

  mutable std::mutex mutex_;  ///< For the rest.
  std::deque<std::pair<std::function<void()>, bool>> jobs_;
  Index working_ = 0;
  double busy_before_ = 0;
  Stopwatch busy_since_;
  std::thread thread_;
};

}  // namespace shoal
