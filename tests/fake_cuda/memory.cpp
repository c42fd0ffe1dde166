// The stand-in's allocations and copies.

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "card.h"

namespace shoal::fake {
namespace {

void require_within(const Blocks& blocks, const char* start, std::size_t bytes, const char* rule) {
  auto block = blocks.upper_bound(start);
  require(block != blocks.begin(), rule);
  --block;
  require(start + bytes <= block->first + block->second, rule);
}

Work unless_idle(Work work) {
  return kIsIdle ? [] {} : std::move(work);
}

int queue_copy(char* to, const Blocks& targets, const char* from, const Blocks& sources,
               std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  const bool needs_pins = stream == kStream;
  if (needs_pins || &targets == &card.device)
    require_within(targets, to, bytes, "a queued copy's target is allocated or pinned");
  if (needs_pins || &sources == &card.device)
    require_within(sources, from, bytes, "a queued copy's source is allocated or pinned");
  if (&sources == &card.pinned) {
    ++card.counts.uploads;
    card.counts.bytes_up += bytes;
  }
  if (&targets == &card.pinned) card.counts.bytes_down += bytes;
  card.queue.push_back(kIsIdle && &targets == &card.pinned ? [=] { std::memset(to, 0, bytes); }
                                                           : copying(to, from, bytes));
  return 0;
}

char* allocate(Blocks& blocks, std::size_t bytes) {
  require(bytes > 0, "no allocation is empty");
  const std::size_t size = (bytes + 255) / 256 * 256;
  char* start = nullptr;
  if (kIsIdle && &blocks == &card.device) {
    static std::uintptr_t next = std::uintptr_t{1} << 40;  // Nothing reads or writes there.
    start = std::bit_cast<char*>(std::exchange(next, next + size));
  } else {
    start = static_cast<char*>(std::aligned_alloc(256, size));
    std::memset(start, -1, std::min<std::size_t>(bytes, 1 << 20));
  }
  blocks[start] = bytes;
  return start;
}

}  // namespace

void require_on_device(const char* start, std::size_t bytes) {
  require_within(card.device, start, bytes, "device addresses lie in an allocation");
}

Work copying(char* to, const char* from, std::size_t bytes) {
  return unless_idle([=] { std::memcpy(to, from, bytes); });
}

Work filling(char* to, int value, std::size_t bytes) {
  require_on_device(to, bytes);
  return unless_idle([=] { std::memset(to, value, bytes); });
}

// NOLINTBEGIN(readability-identifier-naming)

FAKE_API cuPointerGetAttribute(int* value, int attribute, const char* pointer) {
  const std::lock_guard lock(card.mutex);
  require(attribute == 9, "a pointer is asked for its device's ordinal");
  const auto after = card.device.upper_bound(pointer);
  if (after == card.device.begin() || pointer >= std::prev(after)->first + std::prev(after)->second)
    return 1;
  return answer(value, 0);
}

FAKE_API cuMemAlloc_v2(char** start, std::size_t bytes) {
  const auto lock = in_context();
  // Another program has the rest.
  if (card.used + bytes > (kIsIdle ? kMemory : setting("FAKE_CUDA_FREE", 768 << 20))) return 2;
  card.used += bytes;
  return answer(start, allocate(card.device, bytes));
}

FAKE_API cuMemFree_v2(char* start) {
  const auto lock = in_context();
  require(card.device.contains(start), "only an allocation is freed");
  require(card.queue.empty(), "memory is freed only after a wait");
  const std::size_t bytes = card.device.extract(start).mapped();
  card.used -= bytes;
  for (Graph* graph : card.graphs) {
    for (const Graph::Node& node : graph->nodes) {
      for (const char* address : node.addresses)
        graph->is_stale = graph->is_stale || (address >= start && address < start + bytes);
    }
  }
  if (!kIsIdle) std::free(start);
  return 0;
}

FAKE_API cuMemAllocHost_v2(char** start, std::size_t bytes) {
  const auto lock = in_context();
  return answer(start, allocate(card.pinned, bytes));
}

FAKE_API cuMemcpyHtoDAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.device, from, card.pinned, bytes, stream);
}

FAKE_API cuMemcpyDtoHAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.pinned, from, card.device, bytes, stream);
}

FAKE_API cuMemcpyDtoDAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.device, from, card.device, bytes, stream);
}

FAKE_API cuMemcpyDtoH_v2(char* to, const char* from, std::size_t bytes) {
  const auto lock = in_context();
  static constexpr int kIdleValue = 128;  // For a kernel's threads, or its local bytes.
  if (kIsIdle) return answer(reinterpret_cast<int*>(to), kIdleValue);
  require_within(card.variables, from, bytes, "a copy outside the stream reads only constants");
  std::memcpy(to, from, bytes);
  return 0;
}

FAKE_API cuMemsetD8Async(char* to, unsigned char value, std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  card.queue.push_back(filling(to, value, bytes));
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
