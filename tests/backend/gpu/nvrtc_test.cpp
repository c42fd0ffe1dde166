#include "support/nvrtc.h"

#include <gtest/gtest.h>

namespace shoal::test {
namespace {

TEST(Nvrtc, TellsOfRegistersSpillsAndStack) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const auto kernels = compile_with_nvrtc(R"(
KERNEL(lean, 32)(GLOBAL float* x) { x[THREAD] *= 2; }
KERNEL(indexed, 32)(GLOBAL int* x) {
  int table[64];
  for (int i = 0; i < 64; ++i) table[i] = x[i];
  ++table[x[64]];
  x[0] = table[x[THREAD]];
}
KERNEL(crowded, 1024)(GLOBAL volatile float* x) {
  float held[80];
  UNROLL for (int i = 0; i < 80; ++i) held[i] = x[i];
  UNROLL for (int i = 0; i < 80; ++i) x[i] = held[79 - i];
})",
                                          75);
  EXPECT_GT(kernels.at("lean").registers, 0);
  EXPECT_EQ(kernels.at("lean").stack_bytes + kernels.at("lean").spilled_bytes, 0);
  EXPECT_EQ(kernels.at("indexed").stack_bytes, 256);
  EXPECT_EQ(kernels.at("indexed").spilled_bytes, 0);
  EXPECT_GT(kernels.at("crowded").spilled_bytes, 0);
}

}  // namespace
}  // namespace shoal::test
