#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/spin_lock.h"

namespace shoal {

/// A number of the calling thread's own. Threads get 0, 1, 2 ... as they first ask.
inline std::size_t thread_number() {
  static std::atomic<std::size_t> next{0};
  thread_local const std::size_t own = next++;
  return own;
}

/// Several of a thing, each with its own lock, so that threads seldom meet. Each time that a lock
/// passes to another core, that core waits for the lock and for all that it guards.
template <class T>
class Sharded {
 public:
  static constexpr std::size_t kShards = 32;

  /// Holds the shard's lock.
  class Locked {
   public:
    Locked(std::mutex& mutex, T& value) : lock_(spin_lock(mutex)), value_(&value) {}
    T* operator->() const { return value_; }
    T& operator*() const { return *value_; }

   private:
    std::unique_lock<std::mutex> lock_;
    T* value_;
  };

  /// The shard for any number, such as a hash.
  Locked at(std::size_t number) {
    Shard& shard = shards_[number % kShards];
    return {shard.mutex, shard.value};
  }
  Locked own() { return at(thread_number()); }

  /// All at one moment.
  std::vector<Locked> all() {
    std::vector<Locked> locked;
    locked.reserve(kShards);
    for (std::size_t i = 0; i < kShards; ++i) locked.push_back(at(i));
    return locked;
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    T value{};
  };

  std::array<Shard, kShards> shards_;
};

}  // namespace shoal
