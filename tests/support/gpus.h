#pragma once

#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "backend/gpu/gpu.h"

namespace shoal::test {

/// Runs a test once on each usable device behind either driver, or on those that $SHOAL_TEST_GPUS
/// lists. It fails if there is none.
///
/// ctest runs the tests with `Small` in their name again under Oclgrind, which is a thousand times
/// slower than PoCL, and on a stand-in for CUDA, and compiles their kernels with NVRTC.
class EveryGpu : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] const std::shared_ptr<Gpu>& gpu() const { return gpu_; }
  /// As --device takes it.
  [[nodiscard]] static const std::string& id() { return GetParam(); }

 private:
  std::shared_ptr<Gpu> gpu_;
};

/// The ids that EveryGpu runs on; never empty.
std::vector<std::string> gpu_ids();

/// A test's suffix for an id: "opencl_0".
std::string gpu_test_name(const testing::TestParamInfo<std::string>& info);

template <class T>
std::shared_ptr<T> to_gpu(Gpu& gpu, const std::vector<T>& values) {
  const Index bytes = values.size() * sizeof(T);
  auto block = std::static_pointer_cast<T>(gpu.allocate(bytes));
  gpu.upload(block.get(), values.data(), bytes);
  return block;
}

template <class T>
std::vector<T> from_gpu(Gpu& gpu, const T* start, Index count) {
  std::vector<T> values(count);
  gpu.download(values.data(), start, count * sizeof(T));
  return values;
}

}  // namespace shoal::test

#define SHOAL_ON_EVERY_GPU(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(shoal::test::gpu_ids()), \
                           shoal::test::gpu_test_name)
