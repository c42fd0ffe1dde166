#pragma once

#include <span>
#include <vector>

#include "backend/gpu/driver/driver.h"
#include "backend/gpu/registry.h"
#include "base/graphics_cards.h"

namespace shoal {

/// Numbers the devices that a driver finds. If it throws, returns one entry with its words.
std::vector<FoundGpu> ask_driver(const std::string& driver, std::vector<FoundGpu> (*find)());

/// Gives each card its identity, points each later view of one to the first that can be used, and
/// adds the cards on the bus that no driver has found.
void reconcile(std::vector<FoundGpu>& gpus, std::span<const PciCard> bus);

Cards cards_of(std::span<const GpuInfo> gpus);

}  // namespace shoal
