#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>

namespace shoal {

/// Keeps objects that are slow to make, for any thread to reuse. It has no lock that a fork() could
/// leave held, and nothing to destroy at exit.
template <class T, std::size_t kSlots>
class ObjectPool {
 public:
  /// Null if none suits.
  template <class Suits>
  std::unique_ptr<T> take(const Suits& suits) {
    for (auto& slot : slots_) {
      std::unique_ptr<T> object(slot.exchange(nullptr));
      if (!object) continue;
      if (suits(*object)) return object;
      put(std::move(object));
    }
    return nullptr;
  }

  /// It pushes the others along, up to a free slot or off the end, where the oldest is destroyed.
  void put(std::unique_ptr<T> object) {
    for (auto slot = slots_.begin(); object && slot != slots_.end(); ++slot)
      object.reset(slot->exchange(object.release()));
  }

 private:
  std::array<std::atomic<T*>, kSlots> slots_{};
};

}  // namespace shoal
