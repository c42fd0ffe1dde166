#include "base/resource_limits.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numeric>
#include <string>
#include <thread>

#include <sched.h>
#include <sys/stat.h>

#include "base/text.h"

namespace shoal {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// The number in field `field` of a cgroup file. "max", -1 and an absent file mean no limit.
double read_limit(const fs::path& file, std::size_t field = 0) {
  std::ifstream in(file);
  std::string line;
  std::getline(in, line);
  const auto fields = split(line, ' ');
  const double value = field < fields.size() ? parse_double(fields[field]).value_or(0) : 0;
  return value > 0 ? value : kUnlimited;
}

/// This process's cgroup folders for `controller`, and all above them. In a container the
/// hierarchy is mounted from part of the way down, so some of them do not exist.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const bool unified = fields[1].empty();
    if (!unified && std::ranges::count(split(fields[1], ','), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

}  // namespace

std::vector<int> allowed_cores() {
  std::vector<cpu_set_t> sets(16);  // One set holds 1,024 cores.
  const std::size_t bytes = sets.size() * sizeof(cpu_set_t);
  std::vector<int> cores;
  if (sched_getaffinity(0, bytes, sets.data()) != 0) {
    cores.resize(std::thread::hardware_concurrency());
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
  }
  const int count = CPU_COUNT_S(bytes, sets.data());
  for (int core = 0; std::ssize(cores) < count; ++core) {
    if (CPU_ISSET_S(core, bytes, sets.data())) cores.push_back(core);
  }
  return cores;
}

std::vector<CpuQuota> cpu_quotas(const std::string& root) {
  std::vector<CpuQuota> quotas;
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    const auto add = [&](double quota, double period) {
      struct stat status {};
      if (quota == kUnlimited || period == kUnlimited || stat(folder.c_str(), &status) != 0) return;
      quotas.push_back({status.st_ino, static_cast<int>(std::min(std::ceil(quota / period), 1e9))});
    };
    add(read_limit(folder / "cpu.max"), read_limit(folder / "cpu.max", 1));
    add(read_limit(folder / "cpu.cfs_quota_us"), read_limit(folder / "cpu.cfs_period_us"));
  }
  return quotas;
}

double cgroup_memory(const std::string& root) {
  double bytes = kUnlimited;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    bytes = std::min(
        {bytes, read_limit(folder / "memory.max"), read_limit(folder / "memory.limit_in_bytes")});
  }
  return bytes;
}

}  // namespace shoal
