#pragma once

#include <memory>

#include "backend/gpu/cuda/cuda_api.h"
#include "backend/gpu/cuda/nvrtc.h"
#include "backend/gpu/driver/driver.h"

namespace shoal {

/// While it lives, the context is this thread's current one. Then the caller's is again.
class InContext {
 public:
  explicit InContext(cuda::Handle context) { SHOAL_CUDA(cuCtxPushCurrent, context); }
  ~InContext() {
    cuda::Handle ours = nullptr;
    cuda::api().cuCtxPopCurrent(&ours);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
};

struct CudaQueue {
  cuda::Handle context = nullptr;
  cuda::Handle stream = nullptr;
  Index local_memory = 0;
};

/// Works in the device's primary context, which it shares with the host program, on a stream of
/// its own.
std::unique_ptr<Driver> open_cuda(int device, const GpuInfo& info, const Nvrtc& nvrtc);

/// Works on the host program's queue, which outlives it and may change streams between calls. It
/// has no marks, and its transfers take any host memory.
std::unique_ptr<Driver> join_cuda(const CudaQueue& queue, const GpuInfo& info, const Nvrtc& nvrtc);

}  // namespace shoal
