#include "base/fiber.h"

#include <utility>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include "base/sanitizers.h"

#ifdef SHOAL_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef SHOAL_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace shoal {
namespace {

/// Boost's own traits come from its static library, whose thread-local variables are compiled for
/// programs. With them, Python could not load libshoal.
struct StackTraits {
  /// The size of the guard: a multiple of every system's page, and more than a large frame.
  static std::size_t page_size() { return std::size_t{64} << 10; }
};

/// Makes stacks with a guard below them. Only the pages that are touched take memory.
struct FiberStacks : boost::context::basic_protected_fixedsize_stack<StackTraits> {
  FiberStacks() : basic_protected_fixedsize_stack(std::size_t{1} << 20) {}

  void deallocate(boost::context::stack_context& stack) {
#ifdef SHOAL_ASAN
    // The outermost frames never return, so their marks would outlive the stack.
    constexpr std::size_t kOutermostBytes = std::size_t{16} << 10;
    __asan_unpoison_memory_region(static_cast<char*>(stack.sp) - kOutermostBytes, kOutermostBytes);
#endif
    basic_protected_fixedsize_stack::deallocate(stack);
  }
};

}  // namespace

struct Fiber::State {
  /// Calls `jump`, which goes to the fiber's stack and comes back. Boost does not tell the
  /// sanitizers of a change of stack, so this does.
  template <class Jump>
  void visit(const Jump& jump) {
#ifdef SHOAL_ASAN
    const void* outer_stack = nullptr;
    std::size_t outer_size = 0;
    void* frames = nullptr;
    __sanitizer_start_switch_fiber(&frames, static_cast<char*>(stack.sp) - stack.size, stack.size);
    __sanitizer_finish_switch_fiber(frames, &outer_stack, &outer_size);
#endif
#ifdef SHOAL_TSAN
    void* outer = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(tsan.get(), 0);
#endif
    jump();
#ifdef SHOAL_TSAN
    __tsan_switch_to_fiber(outer, 0);
#endif
#ifdef SHOAL_ASAN
    __sanitizer_start_switch_fiber(&frames, outer_stack, outer_size);
    __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
#endif
  }

  boost::context::stack_context stack = FiberStacks().allocate();
  boost::context::fiber own;     ///< While the body is suspended.
  boost::context::fiber caller;  ///< While the body runs.
#ifdef SHOAL_TSAN
  std::unique_ptr<void, void (*)(void*)> tsan{__tsan_create_fiber(0), __tsan_destroy_fiber};
#endif
};

Fiber::Fiber(std::function<void()> body) : state_(std::make_unique<State>()) {
  State& state = *state_;
  auto run = [&state, body = std::move(body)](boost::context::fiber&& caller) {
    state.caller = std::move(caller);
    body();
    return std::move(state.caller);
  };
  const boost::context::preallocated stack(state.stack.sp, state.stack.size, state.stack);
  state.visit([&] { state.own = {std::allocator_arg, stack, FiberStacks(), std::move(run)}; });
}

Fiber::~Fiber() {
  state_->visit([&state = *state_] { state.own = {}; });
}

void Fiber::resume() {
  state_->visit([&state = *state_] { state.own = std::move(state.own).resume(); });
}

void Fiber::suspend() {
  state_->caller = std::move(state_->caller).resume();
}

}  // namespace shoal
