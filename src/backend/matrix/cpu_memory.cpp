// The memory of matrices on the CPU. Each thread keeps a few small blocks that it has freed, since
// malloc and free take longer than the arithmetic of a small matrix.

#include "backend/matrix/cpu_memory.h"

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/aligned.h"

namespace shoal::detail {
namespace {

constexpr std::size_t kSmallBytes = 256;
constexpr int kMostSpareBlocks = 16;

struct HostBlock : Memory {
  HostBlock* next;
};

struct SpareBlocks {
  HostBlock* first;
  int room;  ///< It is 0 before the thread keeps any, and again once the thread ends.
  bool was_opened;
};

// It has no destructor, so a matrix may still be freed after those of its thread have run.
constinit thread_local SpareBlocks spare_blocks{};

struct SpareBlocksOwner {
  SpareBlocksOwner() { spare_blocks = {nullptr, kMostSpareBlocks, true}; }
  ~SpareBlocksOwner() {
    SpareBlocks& spare = spare_blocks;
    spare.room = 0;
    while (spare.first != nullptr) std::free(std::exchange(spare.first, spare.first->next));
  }
};

void free_block(Memory* memory) noexcept {
  std::free(memory);
}

[[gnu::noinline]] void free_unkept(Memory* memory) noexcept {
  if (!spare_blocks.was_opened) {
    static thread_local const SpareBlocksOwner owner;
  }
  free_block(memory);
}

void keep_block(Memory* memory) noexcept {
  SpareBlocks& spare = spare_blocks;
  if (spare.room == 0) return free_unkept(memory);
  auto* const block = static_cast<HostBlock*>(memory);
  block->next = std::exchange(spare.first, block);
  --spare.room;
}

/// Aligned by hand, since an aligned allocation takes several times as long.
Allocation inside(HostBlock* block) {
  auto* const start = reinterpret_cast<char*>(block + 1);
  return {start + (-reinterpret_cast<std::uintptr_t>(start) & (kCacheLine - 1)), block};
}

[[gnu::noinline]] Allocation allocate_block(std::size_t bytes) {
  const bool is_small = bytes <= kSmallBytes;
  void* const place =
      std::malloc(sizeof(HostBlock) + kCacheLine + (is_small ? kSmallBytes : bytes));
  if (place == nullptr) return {};
  return inside(new (place) HostBlock{{1, is_small ? keep_block : free_block}, nullptr});
}

}  // namespace

Allocation allocate_on_cpu(std::size_t bytes) {
  SpareBlocks& spare = spare_blocks;
  HostBlock* const block = spare.first;
  if (bytes > kSmallBytes || block == nullptr) return allocate_block(bytes);
  spare.first = block->next;
  ++spare.room;
  block->users = 1;
  return inside(block);
}

}  // namespace shoal::detail
