#include "platform/linux/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <locale>

namespace cpu_quota_test {

using namespace weft::detail::platform;

class CpuQuota : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << '\n';
  }

  void join_v2_group(const std::string& group) {
    write("/proc/self/mountinfo",
          "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 20 0:26 / /cg rw shared:4 - cgroup2 none rw");
    write("/proc/self/cgroup", "0::" + group);
  }

  std::optional<unsigned> quota() const { return cpu_quota(root_); }

 private:
  std::string root_ = testing::TempDir() + "weft_cgroup_XXXXXX";
};

TEST_F(CpuQuota, IsAbsentWithoutCgroups) { EXPECT_EQ(quota(), std::nullopt); }

TEST_F(CpuQuota, IsRoundedUp) {
  join_v2_group("/");
  for (const auto& [text, cores] :
       {std::pair{"1000 100000", 1U}, {"200000 100000", 2U}, {"200001 100000", 3U}}) {
    write("/cg/cpu.max", text);
    EXPECT_EQ(quota(), cores) << text;
  }
}

TEST_F(CpuQuota, IgnoresWhatIsNotALimit) {
  join_v2_group("/");
  for (const char* text :
       {"max 100000", "", "100000", "100000 0", "-5 100000", "99999999999999999999999 1"}) {
    write("/cg/cpu.max", text);
    EXPECT_EQ(quota(), std::nullopt) << text;
  }
}

TEST_F(CpuQuota, IsTheTightestOnTheWayUp) {
  join_v2_group("/pod/app:1/task");
  write("/cg/pod/app:1/task/cpu.max", "max 100000");
  write("/cg/pod/app:1/cpu.max", "800000 100000");
  write("/cg/pod/cpu.max", "300000 100000");
  write("/cg/cpu.max", "500000 100000");
  write("/cg/other/cpu.max", "100000 100000");
  write("/cpu.max", "100000 100000");
  EXPECT_EQ(quota(), 3U);
}

TEST_F(CpuQuota, ReadsVersion1InAContainer) {
  write("/proc/self/mountinfo",
        "31 20 0:27 /box/7 /sets rw - cgroup cgroup rw,cpuset\n"
        "32 20 0:28 /box/7 /the\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 20 0:28 /box/70 /neighbour rw - cgroup cgroup rw,cpu,cpuacct");
  write("/proc/self/cgroup", "3:cpuset:/elsewhere\n2:cpu,cpuacct:/box/7/job\n0::/");
  for (const std::string folder : {"/sets", "/neighbour", "/the cpu", "/the cpu/job"}) {
    write(folder + "/cpu.cfs_period_us", "100000");
    write(folder + "/cpu.cfs_quota_us", folder.starts_with("/the") ? "-1" : "100000");
  }
  EXPECT_EQ(quota(), std::nullopt);
  write("/the cpu/cpu.cfs_quota_us", "450000");
  EXPECT_EQ(quota(), 5U);
  write("/the cpu/job/cpu.cfs_quota_us", "150000");
  EXPECT_EQ(quota(), 2U);
}

TEST_F(CpuQuota, IsTheSameUnderALocaleThatGroupsDigitsWithSpaces) {
  struct French : std::numpunct<char> {
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };
  join_v2_group("/");
  write("/cg/cpu.max", "200000 100000");
  const std::locale previous = std::locale::global(std::locale(std::locale::classic(), new French));
  EXPECT_EQ(quota(), 2U);
  std::locale::global(previous);
}

}  // namespace cpu_quota_test
