#include "base/fiber.h"

#include <new>
#include <utility>

#include <sys/mman.h>
#include <ucontext.h>

#include "base/sanitizers.h"

#ifdef SHOAL_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef SHOAL_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace shoal {
namespace {

// Only the pages that are touched take memory.
constexpr std::size_t kStackBytes = std::size_t{1} << 20;
constexpr std::size_t kGuardBytes = std::size_t{64} << 10;

}  // namespace

/// One side of a switch, with what the sanitizers must be told of it.
struct Fiber::Context {
  ucontext_t registers{};
  const void* stack = nullptr;
  std::size_t size = 0;
  void* tsan = nullptr;

  /// To be called here whenever `other` has switched to this.
  static void arrive_from([[maybe_unused]] Context& other, [[maybe_unused]] void* frames) {
#ifdef SHOAL_ASAN
    __sanitizer_finish_switch_fiber(frames, &other.stack, &other.size);
#endif
  }

  void switch_to(Context& other) {
    void* frames = nullptr;
#ifdef SHOAL_TSAN
    tsan = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(other.tsan, 0);
#endif
#ifdef SHOAL_ASAN
    // Its hook on swapcontext() prints a warning, and forgets the stack's poisoned parts.
    __sanitizer_start_switch_fiber(&frames, other.stack, other.size);
    volatile bool left = false;
    getcontext(&registers);
    if (!left) {
      left = true;
      setcontext(&other.registers);
    }
#else
    swapcontext(&registers, &other.registers);
#endif
    arrive_from(other, frames);
  }
};

struct Fiber::State {
  static thread_local State* entering;

  static void enter() {
    Context::arrive_from(entering->caller, nullptr);
    entering->body();
  }

  std::function<void()> body;
  char* block = nullptr;
  Context own{};
  Context caller{};
};

thread_local Fiber::State* Fiber::State::entering = nullptr;

Fiber::Fiber(std::function<void()> body) : state_(std::make_unique<State>()) {
  void* block = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, kStackBytes, MADV_NOHUGEPAGE);
  mprotect(block, kGuardBytes, PROT_NONE);
  state_->body = std::move(body);
  state_->block = static_cast<char*>(block);
  Context& own = state_->own;
  own.stack = block;
  own.size = kStackBytes;
  getcontext(&own.registers);
  own.registers.uc_stack = {.ss_sp = block, .ss_flags = 0, .ss_size = kStackBytes};
  makecontext(&own.registers, State::enter, 0);
#ifdef SHOAL_TSAN
  own.tsan = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
#ifdef SHOAL_TSAN
  __tsan_destroy_fiber(state_->own.tsan);
#endif
#ifdef SHOAL_ASAN
  __asan_unpoison_memory_region(state_->block + kStackBytes - kGuardBytes, kGuardBytes);
#endif
  munmap(state_->block, kStackBytes);
}

void Fiber::resume() {
  State::entering = state_.get();
  state_->caller.switch_to(state_->own);
}

void Fiber::suspend() {
  state_->own.switch_to(state_->caller);
}

}  // namespace shoal
