#include "base/graphics_cards.h"

#include <fmt/format.h>

#include "base/file.h"
#include "base/system.h"

namespace shoal {

std::string pci_address(unsigned domain, unsigned bus, unsigned device) {
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, bus, device);
}

std::vector<PciCard> pci_cards(const std::filesystem::path& root) {
  std::vector<PciCard> cards;
  for (const std::filesystem::path folder : matching_paths(root / "sys/bus/pci/devices/*.0")) {
    const std::string kind = first_bytes(folder / "class", 4);
    const bool displays = kind == "0x03";
    if (!displays && kind != "0x12") continue;
    const std::string vendor = first_bytes(folder / "vendor", 6);
    if (vendor == "0x10de") cards.push_back({folder.stem(), "NVIDIA"});
    if (vendor == "0x1002") cards.push_back({folder.stem(), "AMD"});
    // Intel's other accelerators are no GPUs.
    if (vendor == "0x8086" && displays) cards.push_back({folder.stem(), "Intel"});
  }
  return cards;
}

bool has_gpu_file(const std::filesystem::path& root) {
  return !matching_paths(root / "dev/{nvidiactl,nvhost-gpu,nvgpu,dxg,kfd,mali*,dri/renderD*}")
              .empty();
}

}  // namespace shoal
