#pragma once

#include <map>
#include <memory>
#include <string>

#include "backend/gpu/cuda/cuda_driver.h"
#include "backend/gpu/driver/programs.h"

namespace shoal {

/// One of the host program's CUDA contexts.
struct HostContext {
  /// That of a stream. For a default stream it is this thread's, or if there is none yet, the one
  /// in which CUDA's runtime would use `memory`.
  static HostContext of(cuda::Handle stream, const void* memory);

  bool operator==(const HostContext&) const = default;

  cuda::Handle handle = nullptr;
  std::uint64_t id = 0;  ///< Tells it from a destroyed one with that handle; 0 before CUDA 12.
};

/// A card as the host program has it: its context, its stream, and CUDA's own addresses. Unlike
/// other Gpus it has no memory to give, and takes one thread at a time.
class GuestGpu final : public Gpu {
 public:
  explicit GuestGpu(const HostContext& context);

  void use(cuda::Handle stream) { queue_.stream = stream; }

  [[nodiscard]] const GpuInfo& info() const override { return info_; }
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override;
  /// `from` must stay as it is until the next wait.
  void upload(void* to, const void* from, Index bytes) override;
  void download(void* to, const void* from, Index bytes) override;
  void copy(void* to, const void* from, Index bytes) override;
  void zero(void* to, Index bytes) override;
  void wait() override { driver_->wait(); }
  [[nodiscard]] const Program& program(const std::string& source) override;

 private:
  struct Loaded final : Program {
    [[nodiscard]] Index most_threads() const override { return kernels.most_threads; }
    void launch(std::string_view kernel, const Grid& grid,
                std::span<const Argument> arguments) const override;

    BuiltModule kernels;
  };

  GpuInfo info_;
  CudaQueue queue_;
  std::unique_ptr<Driver> driver_;
  std::map<std::string, Loaded> programs_;
};

}  // namespace shoal
