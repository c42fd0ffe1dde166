#include "base/native_fiber.h"

#include <new>

#include "base/windows/win32.h"

namespace shoal::native {

struct FiberStack::Context {
  void* own = nullptr;
  void* caller = nullptr;
};

FiberStack::FiberStack(void (*start)(void*), void* argument)
    : context_(std::make_unique<Context>()) {
  context_->own = CreateFiberEx(0, kBytes, FIBER_FLAG_FLOAT_SWITCH, start, argument);
  if (context_->own == nullptr) throw std::bad_alloc();
}

FiberStack::~FiberStack() {
  DeleteFiber(context_->own);
}

void FiberStack::enter() {
  // Only a fiber can switch to another. The thread may be the caller's, so it is left as it was.
  const bool was_thread = IsThreadAFiber() == 0;
  void* const caller =
      was_thread ? ConvertThreadToFiberEx(nullptr, FIBER_FLAG_FLOAT_SWITCH) : GetCurrentFiber();
  if (caller == nullptr) throw std::bad_alloc();
  context_->caller = caller;
  SwitchToFiber(context_->own);
  if (was_thread) ConvertFiberToThread();
}

void FiberStack::leave() {
  SwitchToFiber(context_->caller);
}

}  // namespace shoal::native
