#pragma once

#include <cstdint>
#include <map>

#include "backend/gpu/driver/driver.h"

namespace shoal {

/// Gives a driver's blocks addresses, which OpenCL 1.2 lacks. They are made up, for both vendors:
/// never reused, different on every device, far apart, and outside what the host can map.
///
/// Blocks that are let go are kept for reuse, up to a limit, since freeing one waits for the queue.
class DeviceMemory {
 public:
  DeviceMemory(Driver& driver, const GpuInfo& info) : driver_(driver), info_(info) {}

  [[nodiscard]] void* allocate(Index bytes);
  void release(const void* address);
  /// Gives the spare blocks back to the driver.
  void trim();

  /// Throws unless all those bytes lie in one allocation.
  [[nodiscard]] DevicePlace find(const void* address, Index bytes) const;

 private:
  struct Block {
    void* handle;
    Index bytes;
    Index capacity;
  };

  [[nodiscard]] Index capacity_for(Index bytes) const;
  [[nodiscard]] void* take(Index capacity);

  Driver& driver_;
  const GpuInfo& info_;
  std::map<std::uintptr_t, Block> blocks_;
  std::multimap<Index, void*> spare_;  ///< By capacity.
  Index used_bytes_ = 0;
  Index spare_bytes_ = 0;
};

}  // namespace shoal
