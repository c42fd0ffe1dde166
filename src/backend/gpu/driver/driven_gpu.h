#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "backend/gpu/driver/device_memory.h"
#include "backend/gpu/driver/driver.h"
#include "backend/gpu/driver/kernel_cache.h"
#include "backend/gpu/driver/programs.h"
#include "backend/gpu/driver/staging.h"

namespace shoal {

/// A Gpu over either vendor's Driver. It lasts as long as the process: opening a device takes
/// long, and closing one while the vendor's library shuts down is not safe.
class DrivenGpu final : public Gpu {
 public:
  static DrivenGpu& open(const FoundGpu& found, KernelCache cache);

  /// When the last of these and the last allocation have gone, the queue is finished and the spare
  /// memory given back.
  [[nodiscard]] std::shared_ptr<Gpu> share();

  [[nodiscard]] const GpuInfo& info() const override { return info_; }
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override;
  void upload(void* to, const void* from, Index bytes) override;
  void download(void* to, const void* from, Index bytes) override;
  void scatter(const void* from, std::span<const DownloadPiece> pieces) override;
  void copy(void* to, const void* from, Index bytes) override;
  void zero(void* to, Index bytes) override;
  void wait() override;
  void repeatable(const std::function<void()>& queue) override;
  [[nodiscard]] bool has_passed(std::string_view check) override;
  void note_passed(std::string_view check) override;
  [[nodiscard]] const Program& program(const std::string& source) override;

 private:
  struct Built final : Program {
    [[nodiscard]] Index most_threads() const override { return kernels.most_threads; }
    void launch(std::string_view kernel, const Grid& grid,
                std::span<const Argument> arguments) const override;

    DrivenGpu* gpu = nullptr;
    std::mutex building;
    BuiltModule kernels;
  };

  DrivenGpu(const FoundGpu& found, KernelCache cache);

  [[nodiscard]] std::string key_of(std::string_view check) const;
  template <class Action>
  auto in_turn(const Action& action);
  template <class Action>
  void quietly(const Action& action) noexcept;

  const GpuInfo info_;
  const KernelCache cache_;
  const std::unique_ptr<Driver> driver_;
  std::mutex queue_mutex_;  ///< For the driver and the next two.
  DeviceMemory memory_;
  Staging staging_;
  std::mutex mutex_;  ///< For the rest. It is never held for long.
  std::map<std::string, Built> programs_;
  std::weak_ptr<Gpu> shared_;
};

}  // namespace shoal
