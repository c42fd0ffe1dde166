#include <algorithm>
#include <numeric>

#include "base/resource_limits.h"
#include "base/system.h"
#include "base/windows/win32.h"

#ifdef __MINGW32__
#include <cxxabi.h>
#endif

namespace shoal {
namespace {

#if defined(__MINGW32__) && !defined(__clang__)
/// At a thread's end, MinGW frees its thread_local objects and runs their destructors in the order
/// in which the two were first used in the process. This makes the destructors first.
[[gnu::constructor(101)]] void order_thread_destructors() {
  abi::__cxa_thread_atexit([](void*) {}, nullptr, nullptr);
}
#endif

}  // namespace

std::vector<int> allowed_cores() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  std::vector<int> cores;
  // A mask covers one group of 64 cores. A process that is held to none may use every group.
  if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) == 0 || own == all) {
    cores.resize(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
  }
  for (int core = 0; own != 0; ++core, own >>= 1) {
    if ((own & 1) != 0) cores.push_back(core);
  }
  return cores;
}

double process_memory() {
  MEMORYSTATUSEX memory{};
  memory.dwLength = sizeof memory;
  GlobalMemoryStatusEx(&memory);
  std::uint64_t bytes = memory.ullTotalPhys;
  // A container's limit is that of a job object.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const DWORD limits = job.BasicLimitInformation.LimitFlags;
  if ((limits & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) bytes = std::min(bytes, job.JobMemoryLimit);
  if ((limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0)
    bytes = std::min(bytes, job.ProcessMemoryLimit);
  return static_cast<double>(bytes);
}

std::optional<std::string> find_variable(const char* name) {
  const std::wstring wide_name = win32::wide(name);
  std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  value.resize(
      GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return win32::narrow(value);
}

std::uint64_t fork_count() {
  return 0;
}

}  // namespace shoal
