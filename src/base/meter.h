#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Warnings that should not wait for a job's end. Any thread may call it.
class Notices {
 public:
  /// Unless it has that one.
  void add(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(texts_, text) == 0) texts_.push_back(text);
  }
  [[nodiscard]] std::vector<std::string> all() const {
    const std::lock_guard lock(mutex_);
    return texts_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> texts_;
};

/// What working threads share with the one that watches them.
struct Meter {
  /// Of the total that is done; 0 if that is unknown.
  [[nodiscard]] double share() const {
    return total > 0 ? std::min(1.0, static_cast<double>(done) / static_cast<double>(total)) : 0;
  }

  std::atomic<Index> done{0};   ///< In the stage's own unit.
  std::atomic<Index> total{0};  ///< 0 if unknown.
  std::atomic<Index> rows{0};   ///< Read, or trained on.
  std::atomic<Index> nets_done{0};
  std::atomic<Index> epoch{0};    ///< Of the net that last ended one,
  std::atomic<double> loss{0};    ///< and its loss.
  std::atomic<bool> stop{false};  ///< Set by the watcher.
  Notices notices;
};

}  // namespace shoal
