#include "base/fiber.h"

#include <utility>

#include "base/native_fiber.h"

namespace shoal {
namespace {

struct FiberUnwinding {};

}  // namespace

struct Fiber::State {
  explicit State(std::function<void()> its_body) : body(std::move(its_body)), stack(run, this) {}

  static void run(void* own) {
    State& state = *static_cast<State*>(own);
    state.has_begun = true;
    try {
      state.body();
    } catch (const FiberUnwinding&) {
      // Its frames are gone, so its stack can be freed.
    }
    state.stack.leave();
  }

  std::function<void()> body;
  native::FiberStack stack;
  bool has_begun = false;
  bool is_ending = false;
};

Fiber::Fiber(std::function<void()> body) : state_(std::make_unique<State>(std::move(body))) {}

Fiber::~Fiber() {
  state_->is_ending = true;
  if (state_->has_begun) resume();
}

void Fiber::resume() {
  state_->stack.enter();
}

void Fiber::suspend() {
  State& state = *state_;
  state.stack.leave();
  if (state.is_ending) throw FiberUnwinding();
}

}  // namespace shoal
