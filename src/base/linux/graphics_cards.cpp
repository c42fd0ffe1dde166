#include "base/graphics_cards.h"

#include "base/file.h"
#include "base/paths.h"

namespace shoal {

std::vector<PciCard> pci_cards(const std::string& root) {
  std::vector<PciCard> cards;
  for (const std::string& folder : paths_starting(join_paths(root, "sys/bus/pci/devices/"))) {
    if (!folder.ends_with(".0")) continue;
    const std::string kind = first_bytes(folder + "/class", 4);
    const bool displays = kind == "0x03";
    if (!displays && kind != "0x12") continue;
    const std::string vendor = first_bytes(folder + "/vendor", 6);
    const std::string address = without_extension(file_name_of(folder));
    if (vendor == "0x10de") cards.push_back({address, "NVIDIA"});
    if (vendor == "0x1002") cards.push_back({address, "AMD"});
    // Intel's other accelerators are no GPUs.
    if (vendor == "0x8086" && displays) cards.push_back({address, "Intel"});
  }
  return cards;
}

bool has_gpu_file(const std::string& root) {
  const std::string folder = join_paths(root, "dev/");
  return std::ranges::any_of(std::array{"nvidiactl", "nvhost-gpu", "nvgpu", "dxg", "kfd"},
                             [&](const char* name) { return path_exists(folder + name); }) ||
         !paths_starting(folder + "mali").empty() ||
         !paths_starting(folder + "dri/renderD").empty();
}

}  // namespace shoal
