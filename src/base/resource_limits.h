#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the system allows this process. Only Linux has cgroups, whose files in /proc and /sys are
// looked up under `root`.

namespace shoal {

/// The numbers of the cores in its affinity mask.
std::vector<int> allowed_cores();

/// The least of physical memory and the process's own limit, in bytes.
double process_memory();

/// A limit on the CPU time of all the processes in a cgroup together.
struct CpuQuota {
  std::uint64_t cgroup = 0;  ///< Its folder's inode, which is the same in every container.
  int cores = 0;             ///< Rounded up.

  void serialize(auto& archive) { archive(cgroup, cores); }
};

/// Those of its cgroup (v1 or v2) and of all above that.
std::vector<CpuQuota> cpu_quotas(const std::string& root = "/");

/// The least memory limit of those cgroups, in bytes; infinite if they have none.
double cgroup_memory(const std::string& root);

}  // namespace shoal
