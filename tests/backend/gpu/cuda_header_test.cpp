#include <cstddef>
#include <string_view>
#include <type_traits>

#include <gtest/gtest.h>

#include "backend/gpu/cuda/cuda_api.h"

#ifdef SHOAL_CUDA_HEADER
#include SHOAL_CUDA_HEADER
#endif

namespace shoal::cuda {
namespace {

#ifdef SHOAL_CUDA_HEADER

template <class Ours, class Theirs>
constexpr bool kPassedAlike =  // NOLINTNEXTLINE(bugprone-sizeof-expression)
    sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;

template <class... Ours, class... Theirs>
constexpr bool called_alike(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  return (kPassedAlike<Ours, Theirs> && ...);
}

#define SHOAL_SPELLING(name) #name
// cuda.h renames some functions, and only from 13 on this one.
#define SHOAL_COMPARE(name, suffix, ...)                                                        \
  EXPECT_TRUE(#name suffix == std::string_view(SHOAL_SPELLING(name)) ||                         \
              (CUDA_VERSION < 13000 && #name == std::string_view("cuDeviceGetUuid")))           \
      << #name;                                                                                 \
  EXPECT_TRUE(called_alike(static_cast<Result (*)(__VA_ARGS__)>(nullptr), decltype(&::name){})) \
      << #name;

TEST(CudaHeader, HasOurFunctionsAndConstants) {
  SHOAL_CUDA_FUNCTIONS(SHOAL_COMPARE)
  for (const auto& [ours, theirs] : std::initializer_list<std::pair<long, long>>{
           {kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
           {kStubLibrary, CUDA_ERROR_STUB_LIBRARY},
           {kNoDevice, CUDA_ERROR_NO_DEVICE},
           {kInvalidContext, CUDA_ERROR_INVALID_CONTEXT},
           {kDeviceOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
           {kNotFound, CUDA_ERROR_NOT_FOUND},
           {kDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH},
           {kNonBlockingStream, CU_STREAM_NON_BLOCKING},
           {kEventWithoutTiming, CU_EVENT_DISABLE_TIMING},
           {kDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
           {kProhibitedMode, CU_COMPUTEMODE_PROHIBITED},
           {kLargestGroup, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
           {kSharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
           {kKilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
           {kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
           {kComputeMode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
           {kPciBus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
           {kPciDevice, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
           {kPciDomain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
           {kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
           {kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
           {kOptInSharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}}) {
    EXPECT_EQ(ours, theirs);
  }
}

#if CUDA_VERSION >= 12000
TEST(CudaHeader, HasOurGraphFunctionsAndTheLayoutOfOurNodes) {
  SHOAL_CUDA_GRAPH_FUNCTIONS(SHOAL_COMPARE)
  EXPECT_EQ(kDeviceMemory, CU_MEMORYTYPE_DEVICE);
  using Kernel = CUDA_KERNEL_NODE_PARAMS;
  using Fill = CUDA_MEMSET_NODE_PARAMS;
  using Copy = CUDA_MEMCPY3D;
  for (const auto& [ours, theirs] : std::initializer_list<std::pair<std::size_t, std::size_t>>{
           {sizeof(KernelNode), sizeof(Kernel)},
           {offsetof(KernelNode, groups), offsetof(Kernel, gridDimX)},
           {offsetof(KernelNode, threads), offsetof(Kernel, blockDimX)},
           {offsetof(KernelNode, local_bytes), offsetof(Kernel, sharedMemBytes)},
           {offsetof(KernelNode, arguments), offsetof(Kernel, kernelParams)},
           {sizeof(FillNode), sizeof(Fill)},
           {offsetof(FillNode, pitch), offsetof(Fill, pitch)},
           {offsetof(FillNode, element_bytes), offsetof(Fill, elementSize)},
           {offsetof(FillNode, width), offsetof(Fill, width)},
           {offsetof(FillNode, height), offsetof(Fill, height)},
           {sizeof(CopyNode), sizeof(Copy)},
           {offsetof(CopyNode, from.memory), offsetof(Copy, srcMemoryType)},
           {offsetof(CopyNode, from.device), offsetof(Copy, srcDevice)},
           {offsetof(CopyNode, from.pitch), offsetof(Copy, srcPitch)},
           {offsetof(CopyNode, from.height), offsetof(Copy, srcHeight)},
           {offsetof(CopyNode, to.memory), offsetof(Copy, dstMemoryType)},
           {offsetof(CopyNode, to.device), offsetof(Copy, dstDevice)},
           {offsetof(CopyNode, width), offsetof(Copy, WidthInBytes)},
           {offsetof(CopyNode, height), offsetof(Copy, Height)},
           {offsetof(CopyNode, depth), offsetof(Copy, Depth)}}) {
    EXPECT_EQ(ours, theirs);
  }
}
#endif

#endif

}  // namespace
}  // namespace shoal::cuda
