#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>

namespace shoal {

/// Keeps things that are slow to make between the calls of any threads. It has no lock for a fork()
/// to catch, and nothing to destroy at exit.
template <class Thing, std::size_t kPlaces>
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

  /// It pushes the others along, up to a free place or off the end, where the oldest is destroyed.
  void put(std::unique_ptr<Thing> thing) {
    for (auto place = places_.begin(); thing && place != places_.end(); ++place)
      thing.reset(place->exchange(thing.release()));
  }

 private:
  std::array<std::atomic<Thing*>, kPlaces> places_{};
};

}  // namespace shoal
