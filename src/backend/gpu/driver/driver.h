#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "backend/gpu/gpu.h"
#include "base/fail.h"
#include "base/index.h"

namespace shoal {

/// A position in device memory, in the vendor's terms.
struct DevicePlace {
  void* block = nullptr;  ///< What Driver::allocate() returned, or null for a null pointer.
  Index offset = 0;
};

/// An Argument whose address has been looked up.
using BoundArgument = std::variant<DevicePlace, std::int32_t, std::uint32_t, std::int64_t,
                                   std::uint64_t, float, double>;

/// The kernels of one source, loaded on a device.
class DriverModule {
 public:
  virtual ~DriverModule() = default;

  /// What Driver::load() takes; empty if the vendor gives none.
  [[nodiscard]] virtual std::string binary() const = 0;
  /// If a kernel cannot run as many threads as it was built for, as when it needs many registers,
  /// the most that it can.
  [[nodiscard]] virtual std::optional<Index> exceeded_limit() const = 0;
  virtual void launch(std::string_view kernel, const Grid& grid,
                      std::span<const BoundArgument> arguments) = 0;
};

/// All that differs between vendors: one device with one queue, which is never closed. Calls come
/// from one thread at a time, except build() and load(), and no size is 0. A failure is a
/// DeviceError, to which the caller adds the device's name.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Returns null if memory is full.
  [[nodiscard]] virtual void* allocate(Index bytes) = 0;
  /// No queued work may use the block.
  virtual void release(void* block) = 0;
  /// Host memory that the device can reach by itself.
  [[nodiscard]] virtual char* pin(Index bytes) = 0;

  /// These four only queue their work. Host addresses are in pinned memory.
  virtual void send(DevicePlace to, const char* from, Index bytes) = 0;
  virtual void receive(char* to, DevicePlace from, Index bytes) = 0;
  virtual void copy(DevicePlace to, DevicePlace from, Index bytes) = 0;
  virtual void zero(DevicePlace to, Index bytes) = 0;

  /// Moves mark 0 or 1 to the end of the queue.
  virtual void mark(int which) = 0;
  /// Waits for the work before a mark, if it was ever set.
  virtual void reach(int which) = 0;
  virtual void wait() = 0;

  /// They enclose the work of Gpu::repeatable(), for a vendor that can replay it.
  virtual void begin_sequence() {}
  virtual void end_sequence() {}

  /// All but the source that a binary depends on: the device, versions and options.
  [[nodiscard]] virtual std::string toolchain() const = 0;
  /// Turns the dialect, prelude included, into the text that build() takes.
  [[nodiscard]] virtual std::string translate(const std::string& source) const = 0;
  [[nodiscard]] virtual std::unique_ptr<DriverModule> build(const std::string& text) = 0;
  [[nodiscard]] virtual std::unique_ptr<DriverModule> load(const std::string& binary) = 0;
};

/// For a kernel's first launch. PoCL would end the process, and CUDA say "invalid argument".
inline void check_local_memory(Index needed, Index most) {
  if (needed <= most) return;
  fail_device("it needs {} bytes of local memory, and the device has {}", needed, most);
}

/// What a vendor's library says of a device before it is opened.
struct FoundGpu {
  GpuInfo info;
  std::string uuid{};  ///< These two tell cards apart, and are empty if unknown.
  std::string pci_address{};
  std::function<std::unique_ptr<Driver>()> open{};
  std::string bus_slot{};  ///< The end of the address, from a driver that gives only that.
};

/// Mesa's OpenCL, Rusticl, offers a card only if its driver has been switched on.
constexpr std::string_view kMesaAdvice =
    "With Mesa, also set RUSTICL_ENABLE=radeonsi for AMD, or RUSTICL_ENABLE=iris for Intel";

/// The devices of every OpenCL platform, cards first. Throws a DeviceError if there is none.
std::vector<FoundGpu> find_opencl_gpus();

/// Float32 operations a second of an NVIDIA card with a compute capability such as 86.
constexpr double nvidia_peak_rate(int capability, Index multiprocessors, double hertz) {
  const bool narrow = capability == 60 || (capability >= 70 && capability <= 80);
  const int lanes = capability < 50 ? 192 : narrow ? 64 : 128;
  return 2.0 * lanes * static_cast<double>(multiprocessors) * hertz;
}

}  // namespace shoal
