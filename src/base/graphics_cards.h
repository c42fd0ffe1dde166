#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

namespace shoal {

struct PciCard {
  std::string address;  ///< As pci_address() writes it.
  std::string maker;    ///< "NVIDIA", "AMD" or "Intel".
};

/// Such as "0000:3b:00".
inline std::string pci_address(unsigned domain, unsigned bus, unsigned device) {
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, bus, device);
}

/// Those makers' graphics and compute cards on the PCI bus, whether or not they have a driver.
/// Only Linux lists them. /sys is looked up under `root`.
std::vector<PciCard> pci_cards(const std::string& root = "/");

/// Whether /dev has a file through which a driver reaches a GPU, on any bus. On other systems
/// only the drivers can tell, so it is true there.
bool has_gpu_file(const std::string& root = "/");

}  // namespace shoal
