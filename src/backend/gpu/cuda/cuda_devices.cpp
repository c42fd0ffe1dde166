#include <algorithm>
#include <array>

#include "backend/gpu/cuda/cuda.h"
#include "backend/gpu/cuda/cuda_api.h"
#include "backend/gpu/cuda/cuda_driver.h"
#include "backend/gpu/driver/driver.h"
#include "base/fail.h"
#include "base/graphics_cards.h"

namespace shoal {
namespace {

int attribute_of(int device, cuda::Attribute what) {
  int value = 0;
  return cuda::api().cuDeviceGetAttribute(&value, what, device) == 0 ? value : 0;
}

int capability_of(int device) {
  return 10 * attribute_of(device, cuda::kCapabilityMajor) +
         attribute_of(device, cuda::kCapabilityMinor);
}

FoundGpu offer_card(int ordinal) {
  int device = 0;
  SHOAL_CUDA(cuDeviceGet, &device, ordinal);
  FoundGpu found = describe_cuda_card(device);
  try {
    if (attribute_of(device, cuda::kComputeMode) == cuda::kProhibitedMode) {
      fail_device("its compute mode is 'prohibited'. Run nvidia-smi --compute-mode=DEFAULT");
    }
    found.open = [device, info = found.info, nvrtc = compiler_for_cuda_card(device)] {
      return open_cuda(device, info, nvrtc);
    };
  } catch (const DeviceError& error) {
    found.info.problem = error.what();
  }
  return found;
}

}  // namespace

Nvrtc compiler_for_cuda_card(int device) {
  return Nvrtc::find(capability_of(device), cuda::api().version);
}

FoundGpu describe_cuda_card(int device) {
  const auto number = [&](cuda::Attribute what) { return attribute_of(device, what); };
  std::array<char, 256> name{};
  SHOAL_CUDA(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  std::size_t memory = 0;
  SHOAL_CUDA(cuDeviceTotalMem, &memory, device);
  std::string uuid(16, '\0');
  SHOAL_CUDA(cuDeviceGetUuid, uuid.data(), device);
  const int capability = capability_of(device);
  const int units = number(cuda::kMultiprocessors);

  return {
      .info = {.id = "",
               .name = name.data(),
               .has_double = true,
               .has_tensor_cores = capability >= 80,
               .memory = static_cast<Index>(memory),
               .largest_block = static_cast<Index>(memory),
               .local_memory =
                   std::max(number(cuda::kSharedBytes), number(cuda::kOptInSharedBytes)),
               .largest_group = number(cuda::kLargestGroup),
               .units = units,
               .peak_rate = nvidia_peak_rate(capability, units, 1e3 * number(cuda::kKilohertz))},
      .uuid = uuid,
      .pci_address =
          pci_address(number(cuda::kPciDomain), number(cuda::kPciBus), number(cuda::kPciDevice))};
}

std::vector<FoundGpu> find_cuda_gpus() {
  int count = 0;
  SHOAL_CUDA(cuDeviceGetCount, &count);
  if (count == 0) fail_device("NVIDIA's driver finds no card. Check nvidia-smi");
  std::vector<FoundGpu> gpus;
  gpus.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus.push_back(offer_card(ordinal));
  return gpus;
}

}  // namespace shoal
