#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The part of CUDA's driver API that we use, so that building needs no toolkit. Where there is one,
// tests/backend/gpu/cuda_header_test.cpp holds this against it.
namespace shoal::cuda {

using Result = int;
using Handle = void*;  ///< A context, stream, event, module, function, graph or node.
using Address = std::uint64_t;

constexpr Result kOutOfMemory = 2;
constexpr Result kStubLibrary = 34;
constexpr Result kNoDevice = 100;
constexpr Result kInvalidContext = 201;
constexpr Result kNotFound = 500;
constexpr Result kDriverMismatch = 803;

constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kEventWithoutTiming = 2;
constexpr int kDynamicSharedBytes = 8;  ///< An attribute of a function.
constexpr int kDeviceOrdinal = 9;       ///< An attribute of a pointer.
constexpr int kProhibitedMode = 2;
constexpr int kDeviceMemory = 2;  ///< A type of memory.

enum Attribute : int {
  kLargestGroup = 1,
  kSharedBytes = 8,
  kKilohertz = 13,
  kMultiprocessors = 16,
  kComputeMode = 20,
  kPciBus = 33,
  kPciDevice = 34,
  kPciDomain = 50,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kOptInSharedBytes = 97,
};

/// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
  Handle function = nullptr;
  std::array<unsigned, 3> groups{};
  std::array<unsigned, 3> threads{};
  unsigned local_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  Handle kernel = nullptr;
  Handle context = nullptr;
};

/// CUDA_MEMSET_NODE_PARAMS.
struct FillNode {
  Address to = 0;
  std::size_t pitch = 0;
  unsigned value = 0;
  unsigned element_bytes = 1;
  std::size_t width = 0;
  std::size_t height = 1;
};

/// CUDA_MEMCPY3D.
struct CopyNode {
  struct Side {
    std::array<std::size_t, 4> origin{};
    int memory = kDeviceMemory;
    void* host = nullptr;
    Address device = 0;
    Handle array = nullptr;
    void* reserved = nullptr;
    std::size_t pitch = 0;
    std::size_t height = 1;
  };

  Side from;
  Side to;
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t depth = 1;
};

// X(name, the suffix of its symbol, parameters...)
#define SHOAL_CUDA_FUNCTIONS(X)                                                             \
  X(cuInit, "", unsigned)                                                                   \
  X(cuDriverGetVersion, "", int*)                                                           \
  X(cuGetErrorString, "", Result, const char**)                                             \
  X(cuDeviceGetCount, "", int*)                                                             \
  X(cuDeviceGet, "", int*, int)                                                             \
  X(cuDeviceGetName, "", char*, int, int)                                                   \
  X(cuDeviceGetUuid, "_v2", char*, int)                                                     \
  X(cuDeviceTotalMem, "_v2", std::size_t*, int)                                             \
  X(cuDeviceGetAttribute, "", int*, Attribute, int)                                         \
  X(cuDevicePrimaryCtxRetain, "", Handle*, int)                                             \
  X(cuCtxPushCurrent, "_v2", Handle)                                                        \
  X(cuCtxPopCurrent, "_v2", Handle*)                                                        \
  X(cuCtxGetDevice, "", int*)                                                               \
  X(cuPointerGetAttribute, "", void*, int, Address)                                         \
  X(cuStreamGetCtx, "", Handle, Handle*)                                                    \
  X(cuStreamCreate, "", Handle*, unsigned)                                                  \
  X(cuStreamSynchronize, "", Handle)                                                        \
  X(cuEventCreate, "", Handle*, unsigned)                                                   \
  X(cuEventRecord, "", Handle, Handle)                                                      \
  X(cuEventSynchronize, "", Handle)                                                         \
  X(cuMemAlloc, "_v2", Address*, std::size_t)                                               \
  X(cuMemFree, "_v2", Address)                                                              \
  X(cuMemAllocHost, "_v2", void**, std::size_t)                                             \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void*, std::size_t, Handle)                    \
  X(cuMemcpyDtoHAsync, "_v2", void*, Address, std::size_t, Handle)                          \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, std::size_t, Handle)                        \
  X(cuMemcpyDtoH, "_v2", void*, Address, std::size_t)                                       \
  X(cuMemsetD8Async, "", Address, unsigned char, std::size_t, Handle)                       \
  X(cuModuleLoadData, "", Handle*, const void*)                                             \
  X(cuModuleGetFunction, "", Handle*, Handle, const char*)                                  \
  X(cuModuleGetGlobal, "_v2", Address*, std::size_t*, Handle, const char*)                  \
  X(cuFuncSetAttribute, "", Handle, int, int)                                               \
  X(cuLaunchKernel, "", Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Handle, void**, void**)

// Those of graphs, which a driver has in this form from CUDA 12 on.
#define SHOAL_CUDA_GRAPH_FUNCTIONS(X)                                                            \
  X(cuGraphCreate, "", Handle*, unsigned)                                                        \
  X(cuGraphAddKernelNode, "_v2", Handle*, Handle, const Handle*, std::size_t, const KernelNode*) \
  X(cuGraphAddMemcpyNode, "", Handle*, Handle, const Handle*, std::size_t, const CopyNode*,      \
    Handle)                                                                                      \
  X(cuGraphAddMemsetNode, "", Handle*, Handle, const Handle*, std::size_t, const FillNode*,      \
    Handle)                                                                                      \
  X(cuGraphInstantiateWithFlags, "", Handle*, Handle, unsigned long long)                        \
  X(cuGraphDestroy, "", Handle)                                                                  \
  X(cuGraphLaunch, "", Handle, Handle)                                                           \
  X(cuGraphExecDestroy, "", Handle)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SHOAL_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  SHOAL_CUDA_FUNCTIONS(SHOAL_DECLARE)
  SHOAL_CUDA_GRAPH_FUNCTIONS(SHOAL_DECLARE)
#undef SHOAL_DECLARE
  bool has_graphs = false;
  Result (*cuCtxGetId)(Handle, std::uint64_t*) = nullptr;  ///< Null before CUDA 12.
  int version = 0;                                         ///< 12040 is CUDA 12.4.
};

/// Loads and starts the driver at the first call. Throws a DeviceError if that fails.
const Api& api();

/// Throws a DeviceError unless `result`, which `call` gave, is success.
void check(Result result, std::string_view call);

}  // namespace shoal::cuda

/// Calls a function of the driver, and checks its result.
#define SHOAL_CUDA(name, ...) shoal::cuda::check(shoal::cuda::api().name(__VA_ARGS__), #name)
