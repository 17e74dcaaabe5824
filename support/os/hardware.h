// What this machine offers to this process: cores, memory, GPUs and power.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace support {
// In each function, `system_root` is the folder that holds `proc` and `sys`.

// How many threads are worth running: one for each physical core that the affinity mask allows, leaving out efficiency
// cores, and no more than the control group's quota. At least 1.
[[nodiscard]] std::size_t performance_cores();
[[nodiscard]] std::size_t performance_cores(std::span<const std::size_t> allowed_cpus,
                                            const std::filesystem::path& system_root);

// What `ulimit -v` or `-d` lets the process add to what it has now. Memory counts whether it is touched or not.
struct Ulimit {
  char flag = 'v';
  std::size_t left_bytes = 0;
};

// Both sizes respect the control group's limit.
struct Memory {
  std::size_t total_bytes = 0;
  std::size_t available_bytes = 0;  // Without swapping; cached files count as available.
  bool held_by_group = false;       // The control group leaves less than the machine does.
  std::optional<Ulimit> ulimit;     // The tighter one.
};
[[nodiscard]] Memory memory(const std::filesystem::path& system_root = "/");

struct Gpu {
  std::string name;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;
};
// Empty without NVIDIA's driver. Asking can wake a sleeping GPU, which takes a second or so.
[[nodiscard]] std::vector<Gpu> nvidia_gpus();

// Whether there is an NVIDIA GPU, with a driver or without. It wakes nothing.
[[nodiscard]] bool has_nvidia_gpu(const std::filesystem::path& system_root = "/");

// Whether the machine's own battery is discharging.
[[nodiscard]] bool on_battery(const std::filesystem::path& system_root = "/");
}  // namespace support
