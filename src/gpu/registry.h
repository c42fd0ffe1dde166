#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace shoal {

/// Every device of both drivers, CUDA's first. A driver that offers none has one entry, "cuda" or
/// "opencl", with the problem; so has each card on the PCI bus that no driver serves. The drivers
/// are loaded at the first call.
std::vector<GpuInfo> list_gpus();

/// The device with that id, where "cuda" means "cuda:0". All who have one open share it.
std::shared_ptr<Gpu> open_gpu(std::string_view id);

/// At most one of these is not empty.
struct BestCard {
  std::string id;       ///< The fastest usable card.
  std::string problem;  ///< One line, if this machine seems to have a card but none can be used.
};

/// For --device auto. On a machine that shows no sign of a card it loads no driver.
BestCard best_card();

}  // namespace shoal
