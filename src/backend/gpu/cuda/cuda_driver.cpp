#include "backend/gpu/cuda/cuda_driver.h"

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <optional>
#include <set>

#include "backend/gpu/cuda/cuda_api.h"
#include "backend/gpu/cuda/cuda_sequences.h"
#include "backend/gpu/driver/source_text.h"
#include "base/fail.h"

namespace shoal {
namespace {

cuda::Address address_of(DevicePlace place) {
  return std::bit_cast<cuda::Address>(place.block) + place.offset;
}

class CudaModule final : public DriverModule {
 public:
  CudaModule(const CudaQueue& queue, CudaSequences& sequences, std::string image)
      : queue_(queue), sequences_(sequences), image_(std::move(image)) {
    const InContext scope(queue_.context);
    SHOAL_CUDA(cuModuleLoadData, &module_, image_.c_str());
  }

  [[nodiscard]] std::string binary() const override { return image_; }
  /// Given __launch_bounds__, the compiler keeps to the registers that so many threads can have.
  [[nodiscard]] std::optional<Index> exceeded_limit() const override { return std::nullopt; }

  void launch(std::string_view name, const Grid& grid,
              std::span<const BoundArgument> arguments) override {
    const InContext scope(queue_.context);
    auto known = kernels_.find(name);
    if (known == kernels_.end())
      known = kernels_.emplace(name, find_kernel(std::string(name))).first;
    const Kernel& kernel = known->second;

    CudaCommand command{.function = kernel.function,
                        .groups = {static_cast<unsigned>(grid.x), static_cast<unsigned>(grid.y),
                                   static_cast<unsigned>(grid.z)},
                        .threads = static_cast<unsigned>(kernel.threads),
                        .local_bytes = static_cast<unsigned>(kernel.local_bytes)};
    const auto word_of = []<class T>(const T& value) {
      std::uint64_t word = 0;
      if constexpr (std::is_same_v<T, DevicePlace>) {
        word = address_of(value);
      } else {
        std::memcpy(&word, &value, sizeof(value));
      }
      return word;
    };
    command.arguments.reserve(arguments.size());
    for (const BoundArgument& argument : arguments)
      command.arguments.push_back(std::visit(word_of, argument));
    sequences_.add(std::move(command));
  }

 private:
  struct Kernel {
    cuda::Handle function = nullptr;
    int threads = 0;
    int local_bytes = 0;
  };

  [[nodiscard]] std::optional<int> variable(const std::string& name) const {
    cuda::Address address = 0;
    std::size_t size = 0;
    const auto result = cuda::api().cuModuleGetGlobal(&address, &size, module_, name.c_str());
    if (result == cuda::kNotFound) return std::nullopt;
    cuda::check(result, "cuModuleGetGlobal");
    int value = 0;
    SHOAL_CUDA(cuMemcpyDtoH, &value, address, sizeof(value));
    return value;
  }

  [[nodiscard]] Kernel find_kernel(const std::string& name) const {
    const std::optional<int> threads = variable("threads_of_" + name);
    if (!threads) fail_device("the source has no such kernel");
    Kernel kernel{nullptr, *threads, variable("value_of_LOCAL_BYTES_" + name).value_or(0)};
    check_local_memory(kernel.local_bytes, queue_.local_memory);
    SHOAL_CUDA(cuModuleGetFunction, &kernel.function, module_, name.c_str());
    if (kernel.local_bytes > 48 << 10) {
      SHOAL_CUDA(cuFuncSetAttribute, kernel.function, cuda::kDynamicSharedBytes,
                 kernel.local_bytes);
    }
    return kernel;
  }

  const CudaQueue& queue_;
  CudaSequences& sequences_;
  std::string image_;
  cuda::Handle module_ = nullptr;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int device, const GpuInfo& info, Nvrtc nvrtc)
      : CudaDriver(nullptr, info, std::move(nvrtc)) {
    own_queue_.local_memory = info.local_memory;
    SHOAL_CUDA(cuDevicePrimaryCtxRetain, &own_queue_.context, device);
    const InContext scope(queue_.context);
    SHOAL_CUDA(cuStreamCreate, &own_queue_.stream, cuda::kNonBlockingStream);
    for (cuda::Handle& event : marks_) SHOAL_CUDA(cuEventCreate, &event, cuda::kEventWithoutTiming);
  }
  /// Without a `queue` it uses its own.
  CudaDriver(const CudaQueue* queue, const GpuInfo& info, Nvrtc nvrtc)
      : name_(info.name),
        nvrtc_(std::move(nvrtc)),
        queue_(queue != nullptr ? *queue : own_queue_) {}

  [[nodiscard]] void* allocate(Index bytes) override {
    const InContext scope(queue_.context);
    cuda::Address address = 0;
    const cuda::Result result = cuda::api().cuMemAlloc(&address, bytes);
    if (result == cuda::kOutOfMemory) return nullptr;
    cuda::check(result, "cuMemAlloc");
    return std::bit_cast<void*>(address);
  }

  void release(void* block) override {
    const InContext scope(queue_.context);
    sequences_.forget();
    SHOAL_CUDA(cuMemFree, address_of({block}));
  }

  [[nodiscard]] char* pin(Index bytes) override {
    const InContext scope(queue_.context);
    void* start = nullptr;
    SHOAL_CUDA(cuMemAllocHost, &start, bytes);
    return static_cast<char*>(start);
  }

  void send(DevicePlace to, const char* from, Index bytes) override {
    const InContext scope(queue_.context);
    transfer(CudaCommand::Kind::send, to, std::bit_cast<cuda::Address>(from), bytes);
  }

  void receive(char* to, DevicePlace from, Index bytes) override {
    const InContext scope(queue_.context);
    sequences_.interrupt();
    SHOAL_CUDA(cuMemcpyDtoHAsync, to, address_of(from), bytes, queue_.stream);
  }

  void copy(DevicePlace to, DevicePlace from, Index bytes) override {
    const InContext scope(queue_.context);
    transfer(CudaCommand::Kind::copy, to, address_of(from), bytes);
  }

  void zero(DevicePlace to, Index bytes) override {
    const InContext scope(queue_.context);
    transfer(CudaCommand::Kind::zero, to, 0, bytes);
  }

  void mark(int which) override {
    const InContext scope(queue_.context);
    sequences_.interrupt();
    SHOAL_CUDA(cuEventRecord, marks_[which], queue_.stream);
  }

  void reach(int which) override {
    const InContext scope(queue_.context);
    SHOAL_CUDA(cuEventSynchronize, marks_[which]);
  }

  void wait() override {
    const InContext scope(queue_.context);
    sequences_.interrupt();
    SHOAL_CUDA(cuStreamSynchronize, queue_.stream);
  }

  void begin_sequence() override { sequences_.begin(); }

  void end_sequence() override {
    const InContext scope(queue_.context);
    sequences_.end();
  }

  [[nodiscard]] std::string toolchain() const override {
    return fmt::format("{}; CUDA {}; {}", name_, cuda::api().version, nvrtc_.description());
  }

  /// Puts each LOCAL_BYTES_name, which only the compiler can work out, where the host can read it.
  [[nodiscard]] std::string translate(const std::string& source) const override {
    const std::string text = without_comments(source);
    std::set<std::string> names;
    for (std::size_t at = 0; (at = find_name(text, "LOCAL_BYTES_", at)) != text.npos; ++at) {
      const auto start = text.begin() + static_cast<Index>(at);
      names.emplace(start, std::find_if_not(start, text.end(), is_name_letter));
    }
    std::string whole = source;
    for (const std::string& name : names) {
      whole += fmt::format(
          "#ifdef {0}\nextern \"C\" {{ __device__ int value_of_{0} = {0}; }}\n#endif\n", name);
    }
    return whole;
  }

  [[nodiscard]] std::unique_ptr<DriverModule> build(const std::string& text) override {
    return load(nvrtc_.compile(text).image);
  }

  [[nodiscard]] std::unique_ptr<DriverModule> load(const std::string& binary) override {
    return std::make_unique<CudaModule>(queue_, sequences_, binary);
  }

 private:
  void transfer(CudaCommand::Kind kind, DevicePlace to, cuda::Address from, Index bytes) {
    sequences_.add({kind, address_of(to), from, static_cast<std::size_t>(bytes)});
  }

  std::string name_;
  Nvrtc nvrtc_;
  CudaQueue own_queue_;
  const CudaQueue& queue_;
  CudaSequences sequences_{queue_};
  std::array<cuda::Handle, 2> marks_{};
};

}  // namespace

std::unique_ptr<Driver> open_cuda(int device, const GpuInfo& info, const Nvrtc& nvrtc) {
  return std::make_unique<CudaDriver>(device, info, nvrtc);
}

std::unique_ptr<Driver> join_cuda(const CudaQueue& queue, const GpuInfo& info, const Nvrtc& nvrtc) {
  return std::make_unique<CudaDriver>(&queue, info, nvrtc);
}

}  // namespace shoal
