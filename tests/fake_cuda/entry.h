#pragma once

namespace shoal::fake {

struct Triple {
  unsigned x, y, z;
};

/// What the driver tells a running kernel.
struct Position {
  Triple thread;
  Triple group;
  Triple groups;
  void (*barrier)();
};

/// What the compiler tells the driver of a kernel NAME, as the variable entry_of_NAME.
struct Entry {
  void (*run)(void** arguments);
  const int* sizes;  ///< Of each parameter, negative for a pointer; 0 ends them.
  const int* threads;
  Position* position;
  char* local_memory;
};

constexpr int kLocalBytes = 64 << 10;
constexpr int kLocalGuard = 4 << 10;

}  // namespace shoal::fake
