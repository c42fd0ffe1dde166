#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace shoal {

/// Keeps things that are slow to make between the calls of any threads. It has no lock for a fork()
/// to catch, and nothing to destroy at exit.
template <class Thing>
class Shelf {
 public:
  /// Null if none suits.
  template <class Suits>
  std::unique_ptr<Thing> take(const Suits& suits) {
    for (auto& place : places_) {
      std::unique_ptr<Thing> thing(place.exchange(nullptr));
      if (!thing) continue;
      if (suits(*thing)) return thing;
      put(std::move(thing));
    }
    return nullptr;
  }

  /// If it is full, another is destroyed.
  void put(std::unique_ptr<Thing> thing) {
    Thing* const own = thing.release();
    for (auto& place : places_) {
      if (Thing* none = nullptr; place.compare_exchange_strong(none, own)) return;
    }
    thing.reset(places_[evicted_++ % places_.size()].exchange(own));
  }

 private:
  std::array<std::atomic<Thing*>, 128> places_{};
  std::atomic<unsigned> evicted_{0};
};

}  // namespace shoal
