#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "base/loop.h"
#include "crew/lane.h"

namespace shoal {

/// A lane's device, with threads of its own that run errands as they come.
class Workshop {
 public:
  /// Throws if the device cannot be opened.
  explicit Workshop(const LaneSpec& spec);
  /// Waits for all errands.
  ~Workshop();

  [[nodiscard]] const LaneInfo& info() const { return info_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] FiberPool& pool() { return pool_; }

  /// Errands start in order, as many at once as it has slots. One must not throw.
  void post(std::function<void()> errand, bool counts_as_work);
  /// The time in which it has had work.
  [[nodiscard]] double busy_seconds() const;

 private:
  void run_next();
  void add_busy(Index errands);

  FiberPool pool_;
  std::unique_ptr<Device> device_;
  LaneInfo info_;
  std::function<void(Index)> body_ = [this](Index) { run_next(); };
  Loop loop_{0, body_, 1};

  mutable std::mutex mutex_;  ///< For the rest.
  std::deque<std::pair<std::function<void()>, bool>> errands_;
  Index working_ = 0;
  double busy_before_ = 0;
  Stopwatch busy_since_;
  std::thread thread_;
};

}  // namespace shoal
