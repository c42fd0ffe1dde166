#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace shoal {

struct PciCard {
  std::string address;  ///< As pci_address() writes it.
  std::string maker;    ///< "NVIDIA", "AMD" or "Intel".
};

/// Such as "0000:3b:00".
std::string pci_address(unsigned domain, unsigned bus, unsigned device);

/// Those makers' graphics and compute cards on the PCI bus, whether or not they have a driver.
/// /sys is looked up under `root`.
std::vector<PciCard> pci_cards(const std::filesystem::path& root = "/");

/// Whether /dev has a file through which a driver reaches a GPU, on any bus.
bool has_gpu_file(const std::filesystem::path& root = "/");

}  // namespace shoal
