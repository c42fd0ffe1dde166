#pragma once

#include <functional>
#include <memory>

namespace shoal {

/// A function with a stack of its own, which can stop halfway and go on later. Compilers keep the
/// addresses of thread_local variables, so code that uses any must go on in the same thread.
class Fiber {
 public:
  /// `body` must neither return nor throw. Destroying the fiber unwinds it from suspend() with an
  /// exception, which it must let pass. Throws std::bad_alloc if there is no room for a stack.
  explicit Fiber(std::function<void()> body);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the body until it calls suspend().
  void resume();
  void suspend();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
