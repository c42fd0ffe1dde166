#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <span>

#include "base/index.h"

namespace shoal {

/// The items of a parallel loop, which any number of workers take in order.
class Loop {
 public:
  Loop(Index count, const std::function<void(Index)>& body, int depth)
      : depth(depth), body_(body), count_(count) {}

  /// The outermost of `loops` that has items left and is nested at least `depth` deep, or null.
  static Loop* outermost(std::span<Loop* const> loops, int depth) {
    Loop* chosen = nullptr;
    for (Loop* loop : loops) {
      const bool has_work = loop->depth >= depth && loop->has_items();
      if (has_work && (chosen == nullptr || loop->depth < chosen->depth)) chosen = loop;
    }
    return chosen;
  }

  [[nodiscard]] bool has_items() const { return next_ < count_; }
  /// Within ThreadPool::amend().
  void add_item() { ++count_; }

  /// Runs items until none is left. After one has thrown, the rest are skipped.
  void drain() {
    for (Index i = next_; i < count_; i = next_) {
      if (!next_.compare_exchange_weak(i, i + 1)) continue;
      try {
        body_(i);
      } catch (...) {
        next_ = count_.load();
        const std::lock_guard lock(mutex_);
        if (!error_ || i < error_index_) {
          error_ = std::current_exception();
          error_index_ = i;
        }
      }
    }
  }

  /// Throws what the lowest item threw, if any did.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

  const int depth;
  int helpers = 0;       ///< Workers in drain(), but for its maker. The pool's lock guards it.
  bool is_open = false;  ///< Whether more items may come. That lock guards it too.

 private:
  const std::function<void(Index)>& body_;
  std::atomic<Index> count_;
  std::atomic<Index> next_{0};
  std::mutex mutex_;
  std::exception_ptr error_;
  Index error_index_ = 0;
};

}  // namespace shoal
