// What only Linux has: cgroups, a list of the bus in /sys, and a say in time slices.

#include <cmath>

#include "base/graphics_cards.h"
#include "base/resource_limits.h"
#include "base/system.h"

namespace shoal {

std::vector<CpuQuota> cpu_quotas(const std::string& /*root*/) {
  return {};
}

double cgroup_memory(const std::string& /*root*/) {
  return HUGE_VAL;
}

std::vector<PciCard> pci_cards(const std::string& /*root*/) {
  return {};
}

bool has_gpu_file(const std::string& /*root*/) {
  return true;
}

void ask_for_short_time_slices() {}

}  // namespace shoal
