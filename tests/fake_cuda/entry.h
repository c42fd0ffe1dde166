#pragma once

namespace shoal::fake {

struct Triple {
  unsigned x, y, z;
};

/// One lane's registers in mma.sync.aligned.m16n8k8 on TF32: d = a b + c.
struct Fragments {
  float* d[4];
  unsigned a[4];
  unsigned b[2];
  float c[4];
};

/// What the driver tells a running kernel.
struct Position {
  Triple thread;
  Triple group;
  Triple groups;
  void (*barrier)();
  /// Waits for the whole warp, which multiplies its fragments unless they are null.
  void (*meet_warp)(const Fragments* own);
};

/// What the compiler tells the driver of a kernel NAME, as the variable entry_of_NAME.
struct Entry {
  void (*run)(void** arguments);
  const int* sizes;  ///< Of each parameter, negative for a pointer; 0 ends them.
  const int* threads;
  Position* position;
  char* local_memory;
};

constexpr int kLocalBytes = 227 << 10;  ///< The most that any card has.
constexpr int kLocalGuard = 4 << 10;

}  // namespace shoal::fake
