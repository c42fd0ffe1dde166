#include "base/native_fiber.h"

#include <new>

#include <sys/mman.h>
#include <ucontext.h>

#include "base/sanitizers.h"

#ifdef SHOAL_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef SHOAL_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace shoal::native {
namespace {

/// A multiple of every system's page, and more than a large frame.
constexpr std::size_t kGuardBytes = std::size_t{64} << 10;

/// As swapcontext(), of which AddressSanitizer warns even where it is told of the stacks.
[[gnu::noinline]] void switch_context(ucontext_t& from, const ucontext_t& to) {
  volatile bool is_back = false;
  getcontext(&from);
  if (is_back) return;
  is_back = true;
  setcontext(&to);
}

}  // namespace

struct FiberStack::Context {
  /// makecontext() passes only ints.
  static inline thread_local Context* entered = nullptr;

  static void begin() { entered->start(entered->argument); }

  void (*start)(void*);
  void* argument;
  char* stack = nullptr;
  ucontext_t own{};
  ucontext_t caller{};
#ifdef SHOAL_TSAN
  std::unique_ptr<void, void (*)(void*)> tsan{__tsan_create_fiber(0), __tsan_destroy_fiber};
#endif
};

FiberStack::FiberStack(void (*start)(void*), void* argument)
    : context_(new Context{start, argument}) {
  void* const guard =
      mmap(nullptr, kGuardBytes + kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (guard == MAP_FAILED) throw std::bad_alloc();
  if (mprotect(guard, kGuardBytes, PROT_NONE) != 0) {
    munmap(guard, kGuardBytes + kBytes);
    throw std::bad_alloc();
  }
  Context& context = *context_;
  context.stack = static_cast<char*>(guard) + kGuardBytes;
  getcontext(&context.own);
  context.own.uc_stack.ss_sp = context.stack;
  context.own.uc_stack.ss_size = kBytes;
  makecontext(&context.own, Context::begin, 0);
}

FiberStack::~FiberStack() {
#ifdef SHOAL_ASAN
  // The outermost frames never return, so their marks would outlive the stack.
  constexpr std::size_t kOutermostBytes = std::size_t{16} << 10;
  __asan_unpoison_memory_region(context_->stack + kBytes - kOutermostBytes, kOutermostBytes);
#endif
  munmap(context_->stack - kGuardBytes, kGuardBytes + kBytes);
}

void FiberStack::enter() {
  Context& context = *context_;
  Context::entered = &context;
#ifdef SHOAL_ASAN
  const void* outer_stack = nullptr;
  std::size_t outer_size = 0;
  void* frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, context.stack, kBytes);
  __sanitizer_finish_switch_fiber(frames, &outer_stack, &outer_size);
#endif
#ifdef SHOAL_TSAN
  void* outer = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(context.tsan.get(), 0);
#endif
  switch_context(context.caller, context.own);
#ifdef SHOAL_TSAN
  __tsan_switch_to_fiber(outer, 0);
#endif
#ifdef SHOAL_ASAN
  __sanitizer_start_switch_fiber(&frames, outer_stack, outer_size);
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
#endif
}

void FiberStack::leave() {
  switch_context(context_->own, context_->caller);
}

}  // namespace shoal::native
