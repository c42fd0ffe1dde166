#include <algorithm>
#include <array>

#include "backend/gpu/driver/driver.h"
#include "backend/gpu/opencl/opencl_api.h"
#include "base/fail.h"
#include "base/graphics_cards.h"
#include "base/text.h"

namespace shoal {
namespace {

// Older headers lack these queries.
constexpr cl_device_info kUuid = 0x106A;
constexpr cl_device_info kPciBusInfo = 0x410F;
constexpr cl_device_info kNvidiaBus = 0x4008;
constexpr cl_device_info kNvidiaSlot = 0x4009;
constexpr cl_device_info kNvidiaDomain = 0x400A;
constexpr cl_device_info kAmdTopology = 0x4037;

/// Along the first axis, which is the only one that the kernels' groups have.
Index largest_group_of(const OpenclDevice& device) {
  const auto by_axis = device.value<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return static_cast<Index>(
      std::min(device.value<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), by_axis[0]));
}

std::string problem_with(const OpenclDevice& device) {
  const std::string language = device.text(CL_DEVICE_OPENCL_C_VERSION);
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) {
    return fmt::format("its driver has {}, and 1.2 is needed. Install a newer one", trim(language));
  }
  if (device.value<cl_bool>(CL_DEVICE_AVAILABLE) == CL_FALSE) {
    return "its driver says that it is not available";
  }
  if (device.value<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    return "its driver has no compiler, which shoal needs to build its kernels";
  }
  if (const Index threads = largest_group_of(device); threads < kLeastGroupThreads) {
    return fmt::format("its work-groups have at most {}, and shoal's kernels need {}",
                       count_of(threads, "thread"), kLeastGroupThreads);
  }
  return "";
}

FoundGpu describe(const OpenclDevice& device) {
  // Oclgrind claims to be of every type.
  const auto type = device.value<cl_device_type>(CL_DEVICE_TYPE);
  FoundGpu found{{
      .id = "",
      .name = std::string(trim(device.text(CL_DEVICE_NAME))),
      .problem = problem_with(device),
      .is_card = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0,
      .is_built_in = device.value<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
      .has_double = device.value<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .memory = static_cast<Index>(device.value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)),
      .largest_block = static_cast<Index>(device.value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .local_memory = static_cast<Index>(device.value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)),
      .largest_group = largest_group_of(device),
      .units = device.value<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
  }};
  const auto number = [&](cl_device_info what) { return device.value<cl_uint>(what); };
  const auto has = [extensions = split(device.text(CL_DEVICE_EXTENSIONS), ' ')](const char* name) {
    return std::ranges::count(extensions, name) > 0;
  };
  if (has("cl_khr_device_uuid")) {
    const auto uuid = device.value<std::array<char, 16>>(kUuid);
    if (uuid != std::array<char, 16>{}) found.uuid.assign(uuid.begin(), uuid.end());
  }
  if (has("cl_nv_device_attribute_query")) {
    found.pci_address =
        pci_address(number(kNvidiaDomain), number(kNvidiaBus), number(kNvidiaSlot) >> 3);
    const auto capability = static_cast<int>(10 * number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                             number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    found.info.peak_rate =
        nvidia_peak_rate(capability, found.info.units, 1e6 * number(CL_DEVICE_MAX_CLOCK_FREQUENCY));
    // NVIDIA's compiler adds a few bytes of its own to a kernel's local memory.
    found.info.local_memory -= 64;
  }
  if (has("cl_khr_pci_bus_info")) {
    const auto place = device.value<std::array<cl_uint, 4>>(kPciBusInfo);
    found.pci_address = pci_address(place[0], place[1], place[2]);
  }
  if (has("cl_amd_device_attribute_query")) {
    // It ends in the bus, the device and the function. With no domain, that is no full address.
    const auto topology = device.value<std::array<unsigned char, 24>>(kAmdTopology);
    found.bus_slot = fmt::format("{:02x}:{:02x}", topology[21], topology[22]);
  }
  found.open = [device, info = found.info] { return open_opencl(device, info); };
  return found;
}

}  // namespace

std::vector<FoundGpu> find_opencl_gpus() {
  std::vector<FoundGpu> gpus;
  std::vector<std::string> names;
  for (const OpenclPlatform& platform : opencl_platforms()) {
    names.push_back(opencl_text(platform.api->clGetPlatformInfo, platform.id, CL_PLATFORM_NAME));
    const auto list = platform.api->clGetDeviceIDs;
    cl_uint count = 0;
    if (list(platform.id, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> ids(count);
    if (list(platform.id, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr) != CL_SUCCESS) continue;
    for (cl_device_id id : ids) gpus.push_back(describe({platform, id}));
  }
  if (gpus.empty()) {
    fail_device(
        "its drivers ({}) find no device. Install the card's driver, and check that this user may "
        "open its files in /dev. {}",
        quote_some(names), kMesaAdvice);
  }
  std::stable_partition(gpus.begin(), gpus.end(),
                        [](const FoundGpu& gpu) { return gpu.info.is_card; });
  return gpus;
}

}  // namespace shoal
