// What fiber.cpp needs of each system.

#pragma once

#include <cstddef>
#include <memory>

namespace shoal::native {

/// A stack with a guard below it, and the registers of the code that runs on it.
class FiberStack {
 public:
  /// Only the pages that are touched take memory.
  static constexpr std::size_t kBytes = std::size_t{1} << 20;

  /// `start` must not return. Throws std::bad_alloc if there is no room.
  FiberStack(void (*start)(void*), void* argument);
  ~FiberStack();
  FiberStack(const FiberStack&) = delete;
  FiberStack& operator=(const FiberStack&) = delete;

  /// Goes on with its code, until that calls leave().
  void enter();
  void leave();

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace shoal::native
