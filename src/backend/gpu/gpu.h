#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/index.h"

namespace shoal {

/// What a driver says of one device.
struct GpuInfo {
  std::string id;            ///< As --device takes it: "cuda:0", "opencl:1".
  std::string name;          ///< "NVIDIA H100 80GB HBM3".
  std::string problem{};     ///< Why it cannot be used and what would help; empty if it can.
  std::string same_as{};     ///< The id under which another driver offers this card.
  bool is_card = true;       ///< False for a CPU or a simulator behind OpenCL.
  bool is_built_in = false;  ///< Graphics that share the host's memory.
  bool has_double = false;
  bool has_tensor_cores = false;  ///< That multiply TF32, and that its driver's kernels can reach.
  Index memory = 0;               ///< These three are in bytes.
  Index largest_block = 0;
  Index local_memory = 0;   ///< The most that one work-group may have.
  Index largest_group = 0;  ///< The most threads that one work-group may have.
  Index units = 0;          ///< Multiprocessors.
  double peak_rate = 0;     ///< Operations a second in float32; 0 if unknown.
  /// The same in every process that sees this card, whatever its id there, and different for every
  /// other card of the machine.
  std::string identity{};
};

/// No kernel works in a smaller work-group.
constexpr Index kLeastGroupThreads = 16;

/// The largest work-group that the kernels use where so many threads are allowed.
inline Index usable_threads(Index allowed) {
  return static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::min<Index>(allowed, 1024))));
}

/// A kernel's argument. Its type must be that of the parameter.
using Argument = std::variant<const void*, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t,
                              float, double>;

/// How many work-groups a launch has along each axis. Only the first may exceed 65,535.
struct Grid {
  Index x = 1;
  Index y = 1;
  Index z = 1;
};

/// Kernels that were built for one Gpu, which must outlive them.
class Program {
 public:
  virtual ~Program() = default;

  /// Its MOST_THREADS, which both the device and the compiled kernels allow in a work-group.
  [[nodiscard]] virtual Index most_threads() const = 0;

  /// Queues a kernel, with the group size that its source states, or most_threads() if that is
  /// less. An empty grid does nothing.
  virtual void launch(std::string_view kernel, const Grid& grid,
                      std::span<const Argument> arguments) const = 0;

  template <class... Arguments>
  void run(std::string_view kernel, const Grid& grid, Arguments... arguments) const {
    launch(kernel, grid, std::array<Argument, sizeof...(Arguments)>{Argument(arguments)...});
  }
};

/// Where some of the bytes of a download go.
struct DownloadPiece {
  Index first;
  Index bytes;
  void* to;
};

/// One device behind either driver. Its work is done in the order in which it was queued. Any
/// thread may call it, and every failure is a DeviceError that names the device and the cause.
///
/// Device memory has addresses, to which offsets may be added but which the host cannot read.
class Gpu {
 public:
  virtual ~Gpu() = default;

  [[nodiscard]] virtual const GpuInfo& info() const = 0;

  /// Uninitialised, and aligned to 256 bytes. It may be let go while queued work still uses it.
  [[nodiscard]] virtual std::shared_ptr<void> allocate(Index bytes) = 0;

  /// `from` may be changed as soon as it returns.
  virtual void upload(void* to, const void* from, Index bytes) = 0;
  /// Waits for all queued work.
  virtual void download(void* to, const void* from, Index bytes) = 0;
  /// The same in one transfer, for pieces that follow each other, with or without gaps.
  virtual void scatter(const void* from, std::span<const DownloadPiece> pieces) {
    for (const auto& [first, bytes, to] : pieces)
      download(to, static_cast<const char*>(from) + first, bytes);
  }
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  virtual void zero(void* to, Index bytes) = 0;
  virtual void wait() = 0;

  /// Calls `queue`, whose work is likely to come again with the same arguments but other uploads.
  /// The device may start that work only when `queue` waits or returns, and replay it as a whole.
  virtual void repeatable(const std::function<void()>& queue) { queue(); }

  /// Whether the check of that name has passed with this card, driver and compiler. The cache of
  /// kernels keeps that from one process to the next.
  [[nodiscard]] virtual bool has_passed(std::string_view /*check*/) { return false; }
  virtual void note_passed(std::string_view /*check*/) {}

  /// `source` is in the dialect of kernels/prelude.cl. Each is built once, kept for the life of
  /// this object, and cached on disk.
  [[nodiscard]] virtual const Program& program(const std::string& source) = 0;
};

}  // namespace shoal
