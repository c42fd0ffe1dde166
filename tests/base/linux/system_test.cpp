#include "base/system.h"

#include <gtest/gtest.h>
#include <sched.h>

#include "support/files.h"

namespace shoal::test {
namespace {

int cores_without_cgroups() {
  return usable_cores(Folder().path());
}

TEST(UsableCores, FollowsTheAffinityMask) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  EXPECT_EQ(cores_without_cgroups(), CPU_COUNT(&all));
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
  sched_setaffinity(0, sizeof all, &all);
}

TEST(UsableCores, FollowsAVersion2QuotaAnywhereAbove) {
  const Folder root;
  root.write("proc/self/cgroup", "0::/pods/job\n");
  root.write("sys/fs/cgroup/pods/job/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_cores(root.path()), cores_without_cgroups());
  root.write("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
  EXPECT_EQ(usable_cores(root.path()), std::min(2, cores_without_cgroups()));
  root.write("sys/fs/cgroup/pods/cpu.max", "50000 100000\n");
  EXPECT_EQ(usable_cores(root.path()), 1);
}

TEST(UsableCores, FollowsAVersion1QuotaInAContainer) {
  const Folder root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(usable_cores(root.path()), cores_without_cgroups());
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(usable_cores(root.path()), 1);
}

TEST(UsableMemory, FollowsCgroupLimits) {
  const Folder root;
  root.write("proc/self/cgroup", "4:memory:/job\n0::/\n");
  root.write("sys/fs/cgroup/memory.max", "2000000\n");
  EXPECT_EQ(usable_memory(root.path()), 2e6);
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000000\n");
  EXPECT_EQ(usable_memory(root.path()), 1e6);
}

}  // namespace
}  // namespace shoal::test
