#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/driver/start_times.h"
#include "backend/gpu/gpu.h"

namespace shoal {

/// Every device of both drivers, CUDA's first. A driver that offers none has one entry, "cuda" or
/// "opencl", with the problem; so has each card on the PCI bus that no driver serves. The drivers
/// are loaded at the first call.
std::vector<GpuInfo> list_gpus();

/// The device with that id, where "cuda" means "cuda:0". All who have one open share it.
std::shared_ptr<Gpu> open_gpu(std::string_view id);

/// The GpuInfo::identity of that device; empty if there is none that can be used.
std::string card_identity(std::string_view id);

/// At most one of these is not empty.
struct Cards {
  std::vector<std::string> ids;  ///< Those that can be used, fastest first.
  std::string problem;  ///< One line, if this machine seems to have a card but none can be used.
};

/// Whether this machine shows any sign of one. It loads no driver.
bool may_have_a_card();
/// For --device auto.
Cards usable_cards();

/// What this machine's cards took to be ready before. It asks no driver.
StartTimes card_start_times();

}  // namespace shoal
