// The CTC loss of ctc.h on memory that the calling program has from CUDA, such as a PyTorch tensor.
// It works in that program's context and on its stream, and takes no device memory of its own.

#pragma once

#include <cstdint>
#include <vector>

#include "shoal/ctc.h"

namespace shoal {

/// `T` is float or double. The pointers are to the device's memory.
template <class T>
struct CudaCtcBatch {
  const T* scores = nullptr;  ///< Packed, as steps x items x classes.
  std::int64_t steps = 0;
  std::int64_t items = 0;
  std::int64_t classes = 0;
  /// Null for the loss alone. It is laid out as the scores, and lies apart from them or exactly on
  /// them.
  T* gradient = nullptr;
  void* workspace = nullptr;
  std::int64_t workspace_bytes = 0;
  void* stream = nullptr;  ///< A cudaStream_t. Null is the default stream.
};

/// The workspace that a batch of these sizes needs. It reads no pointer, and needs no GPU.
template <class T>
[[nodiscard]] SHOAL_API std::int64_t ctc_workspace_bytes(const CudaCtcBatch<T>& batch,
                                                         const std::vector<CtcTarget>& targets);

/// Queues the work on the stream, and waits for that stream to get the losses. Throws a DeviceError
/// if CUDA or NVRTC is missing, or fails.
template <class T>
SHOAL_API CtcLosses ctc_loss(const CudaCtcBatch<T>& batch, const std::vector<CtcTarget>& targets,
                             const CtcOptions& options = {});

}  // namespace shoal
