#include "grid.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <ucontext.h>

#include "fake.h"

namespace shoal::fake {
namespace {

struct Fiber {
  ucontext_t context;
  bool done;
  std::array<char, 256 << 10> stack;
};

struct Group {
  const Entry* kernel = nullptr;
  void** arguments = nullptr;
  ucontext_t scheduler{};
  Fiber* current = nullptr;
  std::vector<std::unique_ptr<Fiber>> fibers;
} group;

void start(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {
      .ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
  fiber.context.uc_link = &group.scheduler;
  fiber.done = false;
  makecontext(
      &fiber.context,
      [] {
        group.kernel->run(group.arguments);
        group.current->done = true;
      },
      0);
}

/// Runs a thread to its next barrier, and returns whether it ended instead.
bool resume(unsigned thread, bool first) {
  group.kernel->position->thread = {thread, 0, 0};
  group.current = group.fibers[thread].get();
  if (first) start(*group.current);
  swapcontext(&group.scheduler, &group.current->context);
  return group.current->done;
}

void run_group(unsigned threads) {
  constexpr const char* kRule = "all threads of a group reach each barrier";
  Position& position = *group.kernel->position;
  position.barrier = [] { swapcontext(&group.current->context, &group.scheduler); };
  bool ended = resume(0, true);
  if (ended) {
    // With no barrier the others need no fiber.
    position.barrier = [] { require(false, kRule); };
    for (position.thread.x = 1; position.thread.x < threads; ++position.thread.x) {
      group.kernel->run(group.arguments);
    }
    return;
  }
  for (unsigned thread = 1; thread < threads; ++thread) require(!resume(thread, true), kRule);
  while (!ended) {
    ended = resume(0, false);
    for (unsigned thread = 1; thread < threads; ++thread)
      require(resume(thread, false) == ended, kRule);
  }
}

}  // namespace

void run_grid(const Entry& kernel, Triple groups, int local_bytes, void** arguments) {
  group.kernel = &kernel;
  group.arguments = arguments;
  while (std::ssize(group.fibers) < *kernel.threads) {
    group.fibers.push_back(std::make_unique_for_overwrite<Fiber>());
  }
  kernel.position->groups = groups;
  char* const guard = kernel.local_memory + local_bytes;
  std::memset(guard, -1, kLocalGuard);
  for (unsigned i = 0; i < groups.x * groups.y * groups.z; ++i) {
    kernel.position->group = {i % groups.x, i / groups.x % groups.y, i / groups.x / groups.y};
    std::memset(kernel.local_memory, -1, local_bytes);  // NaN, for whatever reads before it writes.
    run_group(*kernel.threads);
  }
  require(std::count(guard, guard + kLocalGuard, char(-1)) == kLocalGuard,
          "a kernel keeps to the shared memory that it was launched with");
}

}  // namespace shoal::fake
