// Reads hardware from made-up /proc and /sys trees.
#include "support/os/hardware.h"

#include <gtest/gtest.h>

#include <numeric>

#include "support/os/atomic_file.h"
#include "tests/support/scratch_folder.h"

namespace support {
namespace {
class Hardware : public testing::Test {
 protected:
  void put(const std::string& file, const std::string& text) { write_file_atomically(root() / file, text + "\n"); }
  void put_for_cpu(std::size_t cpu, const std::string& file, const std::string& text) {
    put("sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/" + file, text);
  }
  std::size_t cores_among_first(std::size_t count) {
    std::vector<std::size_t> cpus(count);
    std::iota(cpus.begin(), cpus.end(), 0);
    return performance_cores(cpus, root());
  }
  std::filesystem::path root() { return folder_.path(); }

 private:
  ScratchFolder folder_;
};

TEST_F(Hardware, FindsAnNvidiaGpuWithoutItsDriver) {
  put("sys/bus/pci/devices/0000:01:00.1/vendor", "0x10de");
  put("sys/bus/pci/devices/0000:01:00.1/class", "0x040300");
  EXPECT_FALSE(has_nvidia_gpu(root()));
  put("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de");
  put("sys/bus/pci/devices/0000:01:00.0/class", "0x030000");
  EXPECT_TRUE(has_nvidia_gpu(root()));
}

TEST_F(Hardware, CountsTwoThreadsOfOneCoreOnce) {
  for (std::size_t cpu = 0; cpu < 4; ++cpu) put_for_cpu(cpu, "topology/thread_siblings_list", cpu % 2 ? "1,3" : "0,2");
  EXPECT_EQ(cores_among_first(4), 2);
  EXPECT_EQ(performance_cores(std::vector<std::size_t>{0, 2}, root()), 1);
}

TEST_F(Hardware, LeavesOutEfficiencyCoresUnlessThereAreNoOthers) {
  put("sys/devices/cpu_atom/cpus", "2-5,7");
  EXPECT_EQ(cores_among_first(8), 3);
  EXPECT_EQ(performance_cores(std::vector<std::size_t>{4, 5}, root()), 2);
}

TEST_F(Hardware, LeavesOutLittleArmCores) {
  std::size_t cpu = 0;
  for (const char* capacity : {"400", "400", "870", "870", "1024"}) put_for_cpu(cpu++, "cpu_capacity", capacity);
  EXPECT_EQ(cores_among_first(5), 3);
}

TEST_F(Hardware, ObeysTheTightestQuotaAboveTheProcess) {
  put("proc/self/cgroup", "0::/user/editor");
  put("sys/fs/cgroup/user/editor/cpu.max", "max 100000");
  EXPECT_EQ(cores_among_first(16), 16);
  put("sys/fs/cgroup/user/cpu.max", "350000 100000");
  EXPECT_EQ(cores_among_first(16), 3);
  put("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(cores_among_first(16), 1);
}

TEST_F(Hardware, ObeysAVersionOneQuota) {
  put("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cores_among_first(8), 8);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(cores_among_first(8), 2);
}

TEST_F(Hardware, MemoryIsTheSmallerOfTheMachineAndTheControlGroup) {
  put("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  10 kB\nMemAvailable:  600 kB");
  put("proc/self/cgroup", "0::/");
  put("sys/fs/cgroup/memory.max", "max");
  EXPECT_EQ(memory(root()).total_bytes, 1'024'000);
  EXPECT_EQ(memory(root()).available_bytes, 614'400);
  EXPECT_FALSE(memory(root()).held_by_group);
  put("sys/fs/cgroup/memory.max", "500000");
  put("sys/fs/cgroup/memory.stat", "anon_thp 7\nanon 100000\nfile 390000");
  EXPECT_EQ(memory(root()).total_bytes, 500'000);
  EXPECT_EQ(memory(root()).available_bytes, 400'000);
  EXPECT_TRUE(memory(root()).held_by_group);
}

TEST_F(Hardware, ObeysAVersionOneMemoryLimit) {
  put("proc/meminfo", "MemTotal:  1000 kB\nMemAvailable:  600 kB");
  put("proc/self/cgroup", "4:memory:/docker/abc");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_FALSE(memory(root()).held_by_group);
  put("sys/fs/cgroup/memory/docker/abc/memory.limit_in_bytes", "300000");
  put("sys/fs/cgroup/memory/docker/abc/memory.stat", "total_rss_huge 0\ntotal_rss 100000");
  EXPECT_EQ(memory(root()).available_bytes, 200'000);
}

TEST_F(Hardware, TheUlimitThatLeavesLessCounts) {
  const auto left_with = [this](const std::string& data, const std::string& space) {
    put("proc/self/limits", "Max data size    " + data + "    unlimited    bytes\nMax address space    " + space +
                                "    unlimited    bytes");
    const std::optional<Ulimit> ulimit = memory(root()).ulimit;
    return ulimit ? ulimit->flag + std::to_string(ulimit->left_bytes) : "none";
  };
  put("proc/self/status", "VmSize:\t     100 kB\nVmData:\t      10 kB");
  EXPECT_EQ(left_with("unlimited", "unlimited"), "none");
  EXPECT_EQ(left_with("110240", "unlimited"), "d100000");
  EXPECT_EQ(left_with("110240", "152400"), "v50000");
  EXPECT_EQ(left_with("110240", "1000"), "v0");
}

TEST_F(Hardware, OnlyTheMachinesOwnBatteryCounts) {
  EXPECT_FALSE(on_battery(root()));
  put("sys/class/power_supply/mouse/type", "Battery");
  put("sys/class/power_supply/mouse/scope", "Device");
  put("sys/class/power_supply/mouse/status", "Discharging");
  put("sys/class/power_supply/BAT0/type", "Battery");
  put("sys/class/power_supply/BAT0/status", "Charging");
  EXPECT_FALSE(on_battery(root()));
  put("sys/class/power_supply/BAT0/status", "Discharging");
  EXPECT_TRUE(on_battery(root()));
}
}  // namespace
}  // namespace support
