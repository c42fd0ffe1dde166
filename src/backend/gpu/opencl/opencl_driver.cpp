#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "backend/gpu/opencl/opencl_api.h"
#include "base/fail.h"

namespace shoal {
namespace {

/// Calls one of the functions that return an object, and give their status in a last parameter.
template <class Function, class... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check_opencl(status, call);
  return object;
}

// Each calls a function of the member `cl_`, and names it if it fails.
#define SHOAL_OPENCL(name, ...) check_opencl(cl_.name(__VA_ARGS__), #name)
#define SHOAL_OPENCL_CREATE(name, ...) create(#name, cl_.name, __VA_ARGS__)

cl_mem buffer_of(DevicePlace place) {
  return static_cast<cl_mem>(place.block);
}

class OpenclModule final : public DriverModule {
 public:
  OpenclModule(const OpenclDevice& device, cl_command_queue queue, cl_program program,
               const std::string& options)
      : cl_(*device.platform.api), device_(device), queue_(queue), program_(program) {
    const auto build = [&] {
      return cl_.clBuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr);
    };
    // At a signal, even one that the program ignores, LLVM deletes the files that it is writing.
    const cl_int status = build() == CL_SUCCESS ? CL_SUCCESS : build();
    if (status == CL_SUCCESS) return;
    const std::string log =
        opencl_text(cl_.clGetProgramBuildInfo, program, device.id, CL_PROGRAM_BUILD_LOG);
    cl_.clReleaseProgram(program);
    fail_device("a kernel did not build (clBuildProgram gave {}). The compiler said:\n{}", status,
                log);
  }

  [[nodiscard]] std::string binary() const override {
    std::size_t size = 0;
    cl_.clGetProgramInfo(program_, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
    std::string bytes(size, '\0');
    char* start = bytes.data();
    const cl_int status =
        cl_.clGetProgramInfo(program_, CL_PROGRAM_BINARIES, sizeof(start), &start, nullptr);
    return status == CL_SUCCESS ? bytes : "";
  }

  [[nodiscard]] std::optional<Index> exceeded_limit() const override {
    cl_uint count = 0;
    SHOAL_OPENCL(clCreateKernelsInProgram, program_, 0, nullptr, &count);
    if (count == 0) return std::nullopt;
    std::vector<cl_kernel> all(count);
    SHOAL_OPENCL(clCreateKernelsInProgram, program_, count, all.data(), nullptr);
    std::optional<Index> least;
    for (cl_kernel kernel : all) {
      const auto stated =
          ask<std::array<std::size_t, 3>>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      const auto limit = ask<std::size_t>(kernel, CL_KERNEL_WORK_GROUP_SIZE);
      cl_.clReleaseKernel(kernel);
      if (limit < stated[0] && (!least || std::cmp_less(limit, *least)))
        least = static_cast<Index>(limit);
    }
    return least;
  }

  void launch(std::string_view name, const Grid& grid,
              std::span<const BoundArgument> arguments) override {
    auto known = kernels_.find(name);
    if (known == kernels_.end())
      known = kernels_.emplace(name, find_kernel(std::string(name))).first;
    const Kernel& kernel = known->second;

    cl_uint index = 0;
    const auto set = [&](const void* value, std::size_t size) {
      if (index == kernel.parameters) fail_device("it was given too many arguments");
      SHOAL_OPENCL(clSetKernelArg, kernel.handle, index++, size, value);
    };
    const auto pass = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, DevicePlace>) {
        set(&value.block, sizeof(value.block));
        set(&value.offset, sizeof(value.offset));
      } else {
        set(&value, sizeof(value));
      }
    };
    for (const BoundArgument& argument : arguments) std::visit(pass, argument);
    if (index < kernel.parameters) fail_device("it was given too few arguments");

    const std::array<std::size_t, 3> threads{grid.x * kernel.group[0],
                                             static_cast<std::size_t>(grid.y),
                                             static_cast<std::size_t>(grid.z)};
    SHOAL_OPENCL(clEnqueueNDRangeKernel, queue_, kernel.handle, 3, nullptr, threads.data(),
                 kernel.group.data(), 0, nullptr, nullptr);
    SHOAL_OPENCL(clFlush, queue_);
  }

 private:
  struct Kernel {
    cl_kernel handle;
    cl_uint parameters = 0;
    std::array<std::size_t, 3> group{};
  };

  template <class T>
  [[nodiscard]] T ask(cl_kernel kernel, cl_kernel_work_group_info what) const {
    T value{};
    SHOAL_OPENCL(clGetKernelWorkGroupInfo, kernel, device_.id, what, sizeof(value), &value,
                 nullptr);
    return value;
  }

  [[nodiscard]] Kernel find_kernel(const std::string& name) const {
    Kernel kernel{SHOAL_OPENCL_CREATE(clCreateKernel, program_, name.c_str())};
    SHOAL_OPENCL(clGetKernelInfo, kernel.handle, CL_KERNEL_NUM_ARGS, sizeof(kernel.parameters),
                 &kernel.parameters, nullptr);
    kernel.group =
        ask<std::array<std::size_t, 3>>(kernel.handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    const auto local = ask<cl_ulong>(kernel.handle, CL_KERNEL_LOCAL_MEM_SIZE);
    check_local_memory(local, device_.value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
    return kernel;
  }

  const cl_icd_dispatch& cl_;
  OpenclDevice device_;
  cl_command_queue queue_;
  cl_program program_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

class OpenclDriver final : public Driver {
 public:
  OpenclDriver(const OpenclDevice& device, const GpuInfo& info)
      : cl_(*device.platform.api), device_(device), is_card_(info.is_card) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform.id), 0};
    context_ =
        SHOAL_OPENCL_CREATE(clCreateContext, properties.data(), 1, &device.id, nullptr, nullptr);
    queue_ = SHOAL_OPENCL_CREATE(clCreateCommandQueue, context_, device.id, 0);
    const auto floats = device.value<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";  // As CUDA and the CPU do.
    }
  }

  [[nodiscard]] void* allocate(Index bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = cl_.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_SUCCESS && is_card_) {
      // A card's driver looks for the memory only at its first use.
      status = fill({buffer, 0}, 1);
      if (status != CL_SUCCESS) cl_.clReleaseMemObject(buffer);
    }
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) return nullptr;
    check_opencl(status, "clCreateBuffer");
    return buffer;
  }

  void release(void* block) override {
    SHOAL_OPENCL(clReleaseMemObject, static_cast<cl_mem>(block));
  }

  [[nodiscard]] char* pin(Index bytes) override {
    cl_mem buffer = SHOAL_OPENCL_CREATE(clCreateBuffer, context_,
                                        CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    return static_cast<char*>(SHOAL_OPENCL_CREATE(clEnqueueMapBuffer, queue_, buffer, CL_TRUE,
                                                  CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                                  nullptr));
  }

  void send(DevicePlace to, const char* from, Index bytes) override {
    SHOAL_OPENCL(clEnqueueWriteBuffer, queue_, buffer_of(to), CL_FALSE, to.offset, bytes, from, 0,
                 nullptr, nullptr);
  }

  void receive(char* to, DevicePlace from, Index bytes) override {
    SHOAL_OPENCL(clEnqueueReadBuffer, queue_, buffer_of(from), CL_FALSE, from.offset, bytes, to, 0,
                 nullptr, nullptr);
  }

  void copy(DevicePlace to, DevicePlace from, Index bytes) override {
    SHOAL_OPENCL(clEnqueueCopyBuffer, queue_, buffer_of(from), buffer_of(to), from.offset,
                 to.offset, bytes, 0, nullptr, nullptr);
  }

  void zero(DevicePlace to, Index bytes) override {
    check_opencl(fill(to, bytes), "clEnqueueFillBuffer");
  }

  void mark(int which) override {
    if (cl_event old = std::exchange(marks_[which], nullptr)) cl_.clReleaseEvent(old);
    SHOAL_OPENCL(clEnqueueMarkerWithWaitList, queue_, 0, nullptr, &marks_[which]);
    SHOAL_OPENCL(clFlush, queue_);
  }

  void reach(int which) override {
    if (marks_[which] == nullptr) return;
    SHOAL_OPENCL(clWaitForEvents, 1, &marks_[which]);
  }

  void wait() override { SHOAL_OPENCL(clFinish, queue_); }

  [[nodiscard]] std::string toolchain() const override {
    return fmt::format("{}; {}; {}; {}; {}",
                       opencl_text(cl_.clGetPlatformInfo, device_.platform.id, CL_PLATFORM_VERSION),
                       device_.text(CL_DEVICE_NAME), device_.text(CL_DEVICE_VERSION),
                       device_.text(CL_DRIVER_VERSION), options_);
  }

  [[nodiscard]] std::string translate(const std::string& source) const override {
    return with_offsets(source);
  }

  [[nodiscard]] std::unique_ptr<DriverModule> build(const std::string& text) override {
    const char* start = text.c_str();
    cl_program program =
        SHOAL_OPENCL_CREATE(clCreateProgramWithSource, context_, 1, &start, nullptr);
    return module_of(program);
  }

  [[nodiscard]] std::unique_ptr<DriverModule> load(const std::string& binary) override {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_program program = SHOAL_OPENCL_CREATE(clCreateProgramWithBinary, context_, 1, &device_.id,
                                             &size, &start, nullptr);
    return module_of(program);
  }

 private:
  /// The standard allows builds side by side, but some drivers' compilers crash then.
  std::unique_ptr<DriverModule> module_of(cl_program program) {
    static std::mutex building;
    const std::lock_guard lock(building);
    return std::make_unique<OpenclModule>(device_, queue_, program, options_);
  }

  cl_int fill(DevicePlace to, Index bytes) {
    static constexpr cl_uint kZero = 0;
    const std::size_t pattern = to.offset % 4 == 0 && bytes % 4 == 0 ? 4 : 1;
    return cl_.clEnqueueFillBuffer(queue_, buffer_of(to), &kZero, pattern, to.offset, bytes, 0,
                                   nullptr, nullptr);
  }

  const cl_icd_dispatch& cl_;
  OpenclDevice device_;
  bool is_card_;
  std::string options_ = "-cl-std=CL1.2 -w";  ///< Some compilers print their warnings.
  cl_context context_;
  cl_command_queue queue_;
  std::array<cl_event, 2> marks_{};
};

}  // namespace

std::unique_ptr<Driver> open_opencl(const OpenclDevice& device, const GpuInfo& info) {
  return std::make_unique<OpenclDriver>(device, info);
}

}  // namespace shoal
