#include "grid.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <ucontext.h>

#include "fake.h"
#include "tensor_core.h"

namespace shoal::fake {
namespace {

constexpr const char* kBarrierRule = "all threads of a group or a warp reach each of its barriers";

/// Where a thread has stopped.
enum class Stop { start, warp, barrier, end };

struct Fiber {
  ucontext_t context;
  Stop stop;
  const Fragments* fragments;
  std::array<char, 256 << 10> stack;
};

struct Group {
  const Entry* kernel = nullptr;
  void** arguments = nullptr;
  ucontext_t scheduler{};
  Fiber* current = nullptr;
  std::vector<std::unique_ptr<Fiber>> fibers;
  /// Warps take turns from the last in every other launch, so that a missing barrier shows
  /// whichever of two warps should have waited.
  bool is_reversed = false;
  int barriers = 0;
} group;

void start(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {
      .ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
  fiber.context.uc_link = &group.scheduler;
  makecontext(
      &fiber.context,
      [] {
        group.kernel->run(group.arguments);
        group.current->stop = Stop::end;
      },
      0);
}

void suspend(Stop stop, const Fragments* fragments) {
  group.current->stop = stop;
  group.current->fragments = fragments;
  swapcontext(&group.current->context, &group.scheduler);
}

/// Runs a thread until it waits or ends.
void resume(unsigned thread) {
  group.kernel->position->thread = {thread, 0, 0};
  group.current = group.fibers[thread].get();
  if (group.current->stop == Stop::start) start(*group.current);
  swapcontext(&group.scheduler, &group.current->context);
}

/// Runs threads first .. end-1 to the group's next barrier or their end, and returns which. So many
/// of them have `begun` already.
Stop run_warp(unsigned first, unsigned end, unsigned begun) {
  for (;; begun = 0) {
    for (unsigned thread = first + begun; thread < end; ++thread) resume(thread);
    const Fiber& leader = *group.fibers[first];
    std::array<const Fragments*, kWarpThreads> lanes{};
    for (unsigned thread = first; thread < end; ++thread) {
      const Fiber& own = *group.fibers[thread];
      require(own.stop == leader.stop, kBarrierRule);
      if (own.stop != Stop::warp) continue;
      require((own.fragments == nullptr) == (leader.fragments == nullptr),
              "all lanes of a warp reach each mma");
      lanes.at(thread - first) = own.fragments;
    }
    if (leader.stop != Stop::warp) return leader.stop;
    require(end - first == kWarpThreads, "a warp that works together is whole");
    if (leader.fragments != nullptr) multiply_fragments(lanes);
  }
}

void run_group(unsigned threads) {
  Position& position = *group.kernel->position;
  position.barrier = [] { suspend(Stop::barrier, nullptr); };
  position.meet_warp = [](const Fragments* own) { suspend(Stop::warp, own); };
  for (unsigned thread = 0; thread < threads; ++thread) group.fibers[thread]->stop = Stop::start;
  const unsigned warps = (threads - 1) / kWarpThreads + 1;
  const auto first_of = [&](unsigned turn) {
    return kWarpThreads * (group.is_reversed ? warps - 1 - turn : turn);
  };
  resume(first_of(0));
  if (group.current->stop == Stop::end) {
    // With no barrier the others need no fiber.
    position.barrier = [] { require(false, kBarrierRule); };
    position.meet_warp = [](const Fragments*) { require(false, kBarrierRule); };
    for (position.thread.x = 0; position.thread.x < threads; ++position.thread.x) {
      if (position.thread.x != first_of(0)) group.kernel->run(group.arguments);
    }
    return;
  }
  const auto run_turn = [&](unsigned turn, unsigned begun) {
    return run_warp(first_of(turn), std::min(threads, first_of(turn) + kWarpThreads), begun);
  };
  for (unsigned begun = 1;; begun = 0, ++group.barriers) {
    const Stop stop = run_turn(0, begun);
    for (unsigned turn = 1; turn < warps; ++turn) require(run_turn(turn, 0) == stop, kBarrierRule);
    if (stop == Stop::end) return;
  }
}

}  // namespace

/// For tests: how many barriers whole work-groups have passed.
FAKE_API fake_barriers() {
  return group.barriers;
}

int local_bytes_of_card() {
  return setting("FAKE_CUDA_CAPABILITY", 75) >= 80 ? kLocalBytes : 64 << 10;
}

void run_grid(const Entry& kernel, Triple groups, int local_bytes, void** arguments) {
  group.kernel = &kernel;
  group.arguments = arguments;
  group.is_reversed = !group.is_reversed;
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
