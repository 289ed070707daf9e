#include "base/control_group.h"

#include <sys/resource.h>

#include <filesystem>

#include <gtest/gtest.h>

#include "base/memory_budget.h"
#include "tests/temp_directory.h"

namespace starbit::control_group_test {
namespace {

class ControlGroupTest : public testing::Test {
 protected:
  void Write(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories(std::filesystem::path(root.PathOf(name)).parent_path());
    root.Write(name, contents);
  }

  std::pair<uint64_t, size_t> Limits() const {
    const ControlGroupLimits limits = ReadControlGroupLimits(root.path());
    return {limits.memory_bytes, limits.cores};
  }

  TempDirectory root;
};

using Limit = std::pair<uint64_t, size_t>;

TEST_F(ControlGroupTest, TightestLimitAboveTheProcessHolds) {
  EXPECT_EQ(Limits(), Limit(UINT64_MAX, SIZE_MAX));
  Write("proc/self/cgroup", "0::/user.slice/a:b/job\n");
  Write("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  Write("sys/fs/cgroup/user.slice/a:b/job/memory.max", "max\n");
  Write("sys/fs/cgroup/user.slice/a:b/job/cpu.max", "max 100000\n");
  Write("sys/fs/cgroup/user.slice/other/memory.max", "1\n");
  EXPECT_EQ(Limits(), Limit(UINT64_MAX, SIZE_MAX));
  Write("sys/fs/cgroup/user.slice/memory.max", "5000\n");
  Write("sys/fs/cgroup/user.slice/a:b/memory.max", "7000\n");
  Write("sys/fs/cgroup/user.slice/a:b/cpu.max", "250000 100000\n");
  EXPECT_EQ(Limits(), Limit(5000, 3));
  Write("sys/fs/cgroup/user.slice/a:b/job/memory.max", "4000\n");
  Write("sys/fs/cgroup/cpu.max", "1000 100000\n");
  EXPECT_EQ(Limits(), Limit(4000, 1));
}

TEST_F(ControlGroupTest, FirstVersionAsAContainerMountsIt) {
  Write("proc/self/cgroup", "5:pids:/\n4:memory:/box/7/job\n2:cpu,cpuacct:/box/7\n0::/\n");
  Write("proc/self/mountinfo",
        "37 36 0:33 /box/7 /groups/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
        "40 36 0:36 /box/7 /groups/my\\040memory rw - cgroup cgroup rw,memory\n");
  Write("groups/my memory/memory.limit_in_bytes", "9223372036854771712\n");
  Write("groups/my memory/job/memory.limit_in_bytes", "6000\n");
  Write("groups/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  Write("groups/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Limits(), Limit(6000, SIZE_MAX));
  Write("groups/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(Limits(), Limit(6000, 2));
}

TEST(AvailableMemoryTest, StaysWithinTheAddressSpace) {
  const uint64_t usual = AvailableMemoryBytes();
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit lower = {usual / 2, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &lower), 0);
  const uint64_t limited = AvailableMemoryBytes();
  ASSERT_EQ(setrlimit(RLIMIT_AS, &before), 0);
  EXPECT_LT(limited, usual / 2);
  EXPECT_GE(limited, usual / 16);
}

}  // namespace
}  // namespace starbit::control_group_test
