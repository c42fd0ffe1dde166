#include "backend/gpu/survey.h"

#include <algorithm>
#include <tuple>

namespace shoal {
namespace {

/// Most PCs have these with no OpenCL driver, and their owners want no warning.
constexpr std::string_view kIntelGraphics = "pci:0000:00:02";

bool same_card(const FoundGpu& a, const FoundGpu& b) {
  if (!a.uuid.empty() && a.uuid == b.uuid) return true;
  // The parts of a divided card share an address, and one driver lists them all.
  const bool siblings = a.info.id[0] == b.info.id[0] && !a.uuid.empty() && !b.uuid.empty() &&
                        a.info.name == b.info.name;
  return !a.pci_address.empty() && a.pci_address == b.pci_address && !siblings;
}

bool serves(const FoundGpu& gpu, const PciCard& card) {
  if (!gpu.info.is_card) return false;
  // A driver that gives no address may mean any card; one that sees a card hides others on purpose.
  return gpu.pci_address.empty() || gpu.pci_address == card.address ||
         gpu.info.name.find(card.maker) != std::string::npos ||
         (card.maker == "NVIDIA" && gpu.info.id.starts_with("cuda:"));
}

std::string remedy_for(const PciCard& card) {
  if (card.maker == "NVIDIA") {
    return "Install NVIDIA's driver, or start the container with --gpus all";
  }
  return fmt::format("Install {} and ocl-icd-libopencl1, and join the group 'render'. {}",
                     card.maker == "AMD" ? "rocm-opencl or mesa-opencl-icd" : "intel-opencl-icd",
                     kMesaAdvice);
}

std::string identity_of(const FoundGpu& gpu) {
  if (!gpu.uuid.empty()) return gpu.uuid;
  if (!gpu.pci_address.empty()) return gpu.pci_address;
  return fmt::format("{} {} {}", gpu.info.id, gpu.info.name, gpu.bus_slot);
}

}  // namespace

std::vector<FoundGpu> ask_driver(const std::string& driver, std::vector<FoundGpu> (*find)()) {
  try {
    std::vector<FoundGpu> gpus = find();
    for (std::size_t i = 0; i < gpus.size(); ++i) gpus[i].info.id = fmt::format("{}:{}", driver, i);
    return gpus;
  } catch (const DeviceError& error) {
    return {{{.id = driver, .name = "", .problem = error.what(), .is_card = false}}};
  }
}

void reconcile(std::vector<FoundGpu>& gpus, std::span<const PciCard> bus) {
  for (FoundGpu& gpu : gpus) {
    const auto first = std::ranges::find_if(gpus, [&](const FoundGpu& other) {
      return other.info.problem.empty() && same_card(gpu, other);
    });
    if (first != gpus.end() && &*first != &gpu) gpu.info.same_as = first->info.id;
    gpu.info.identity = identity_of(first != gpus.end() ? *first : gpu);
  }
  const auto found = std::ssize(gpus);
  for (const PciCard& card : bus) {
    const auto is_its_driver = [&](const FoundGpu& gpu) { return serves(gpu, card); };
    if (std::any_of(gpus.begin(), gpus.begin() + found, is_its_driver)) continue;
    gpus.push_back({{.id = "pci:" + card.address,
                     .name = card.maker + " card",
                     .problem = "no driver was found for it. " + remedy_for(card)}});
  }
}

Cards cards_of(std::span<const GpuInfo> gpus) {
  std::vector<const GpuInfo*> usable;
  Cards cards;
  for (const GpuInfo& gpu : gpus) {
    // Graphics inside a CPU seldom beat its cores.
    if (!gpu.is_card || !gpu.same_as.empty() || gpu.is_built_in) continue;
    if (gpu.problem.empty()) {
      usable.push_back(&gpu);
    } else if (cards.problem.empty() && gpu.id != kIntelGraphics) {
      cards.problem = fmt::format("{} ({}): {}", gpu.id, gpu.name, gpu.problem);
    }
  }
  std::ranges::stable_sort(usable, std::greater(), [](const GpuInfo* gpu) {
    return std::tuple(gpu->peak_rate, gpu->units, gpu->memory);
  });
  for (const GpuInfo* gpu : usable) cards.ids.push_back(gpu->id);
  if (!usable.empty()) cards.problem.clear();
  return cards;
}

}  // namespace shoal
