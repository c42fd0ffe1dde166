#pragma once

#include <cstdio>
#include <cstdlib>

// Stand-ins for libcuda.so.1 and NVRTC, on which the CUDA host code and the CUDA form of every
// kernel run with no card. They show nothing about machine code or speed.

#define FAKE_API extern "C" __attribute__((visibility("default"))) int

namespace shoal::fake {

/// Tests describe the machine through the environment.
inline int setting(const char* name, int usual) {
  const char* value = std::getenv(name);
  return value == nullptr ? usual : std::atoi(value);
}

/// A real driver might let a broken rule pass, or fail later. This one ends the test.
inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "The stand-in for CUDA requires that %s.\n", rule);
  std::abort();
}

}  // namespace shoal::fake
