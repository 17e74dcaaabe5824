#include "support/os/hardware.h"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>
#include <string_view>
#include <tuple>

namespace support {
namespace {
namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::string line;
  std::ifstream stream(file);
  std::getline(stream, line);
  return line;
}

// Nothing for a missing file, and for "max" and "-1", which is how control groups say "no limit".
std::optional<std::size_t> first_number(const fs::path& file) {
  long long number = 0;
  if (std::ifstream(file) >> number && number >= 0) return number;
  return std::nullopt;
}

// The number after `key` in a file of "key number" lines. Nothing if a word such as "unlimited" stands there.
std::optional<std::size_t> keyed_number(const fs::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    std::size_t number = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) return number;
  }
  return std::nullopt;
}

// `list` is in the kernel's form, such as "0-3,8".
bool lists_cpu(const std::string& list, std::size_t cpu) {
  std::istringstream stream(list);
  for (std::size_t first = 0; stream >> first; stream.ignore()) {
    std::size_t last = first;
    if (stream.peek() == '-') stream.ignore() >> last;
    if (first <= cpu && cpu <= last) return true;
  }
  return false;
}

// The folders of this process's control group and of all above it, each of which may set a limit. Version 2 has one
// tree; version 1 has one for each controller.
std::vector<fs::path> control_groups(const fs::path& system_root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream stream(system_root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(stream, id, ':') && std::getline(stream, controllers, ':') && std::getline(stream, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(system_root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

std::optional<std::size_t> quota_in_cores(const fs::path& group) {
  std::size_t quota = 0;
  std::size_t period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period && period > 0) return quota / period;
  const auto old_quota = first_number(group / "cpu.cfs_quota_us");
  const auto old_period = first_number(group / "cpu.cfs_period_us");
  if (old_quota && old_period > 0U) return *old_quota / *old_period;
  return std::nullopt;
}

// Intel lists its efficiency cores. Arm gives each core a capacity, and the little ones have far less than the best.
std::vector<fs::path> fast_cpu_folders(std::span<const std::size_t> cpus, const fs::path& system_root) {
  const std::string efficiency_cpus = first_line(system_root / "sys/devices/cpu_atom/cpus");
  const auto is_efficient = [&](std::size_t cpu) { return lists_cpu(efficiency_cpus, cpu); };
  const bool only_efficient = std::ranges::all_of(cpus, is_efficient);
  std::vector<fs::path> folders;
  for (const std::size_t cpu : cpus) {
    if (only_efficient || !is_efficient(cpu))
      folders.push_back(system_root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu)));
  }
  const auto capacity = [](const fs::path& folder) { return first_number(folder / "cpu_capacity").value_or(0); };
  std::size_t best = 0;
  for (const fs::path& folder : folders) best = std::max(best, capacity(folder));
  std::erase_if(folders, [&](const fs::path& folder) { return capacity(folder) * 3 < best * 2; });
  return folders;
}

std::optional<Ulimit> tighter_ulimit(const fs::path& process) {
  std::optional<Ulimit> tighter;
  for (const auto& [flag, limit_key, used_key] :
       {std::tuple('v', "Max address space", "VmSize:"), std::tuple('d', "Max data size", "VmData:")}) {
    const std::optional<std::size_t> limit = keyed_number(process / "limits", limit_key);
    if (!limit) continue;
    const std::size_t left = *limit - std::min(*limit, keyed_number(process / "status", used_key).value_or(0) * 1024);
    if (!tighter || left < tighter->left_bytes) tighter = {flag, left};
  }
  return tighter;
}

template <typename Signature>
Signature* symbol(void* library, const char* name) {
  return reinterpret_cast<Signature*>(::dlsym(library, name));
}
}  // namespace

std::size_t performance_cores() {
  cpu_set_t mask{};
  ::sched_getaffinity(0, sizeof(mask), &mask);
  std::vector<std::size_t> allowed;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) allowed.push_back(cpu);
  }
  return performance_cores(allowed, "/");
}

std::size_t performance_cores(std::span<const std::size_t> allowed_cpus, const fs::path& system_root) {
  std::set<std::string> cores;
  for (const fs::path& folder : fast_cpu_folders(allowed_cpus, system_root)) {
    const std::string siblings = first_line(folder / "topology/thread_siblings_list");
    cores.insert(siblings.empty() ? folder.string() : siblings);
  }
  std::size_t count = cores.size();
  for (const fs::path& group : control_groups(system_root, "cpu"))
    count = std::min(count, quota_in_cores(group).value_or(count));
  return std::max<std::size_t>(count, 1);
}

Memory memory(const fs::path& system_root) {
  const fs::path info = system_root / "proc/meminfo";
  Memory result{.total_bytes = keyed_number(info, "MemTotal:").value_or(0) * 1024,
                .available_bytes = keyed_number(info, "MemAvailable:").value_or(0) * 1024,
                .ulimit = tighter_ulimit(system_root / "proc/self")};
  for (const fs::path& group : control_groups(system_root, "memory")) {
    auto limit = first_number(group / "memory.max");
    if (!limit) limit = first_number(group / "memory.limit_in_bytes");
    if (!limit) continue;
    auto used = keyed_number(group / "memory.stat", "anon");
    if (!used) used = keyed_number(group / "memory.stat", "total_rss");
    result.total_bytes = std::min(result.total_bytes, *limit);
    const std::size_t left = *limit - std::min(*limit, used.value_or(0));
    result.held_by_group |= left < result.available_bytes;
    result.available_bytes = std::min(result.available_bytes, left);
  }
  return result;
}

// The driver's management library is opened at run time, so that the program starts where there is none.
std::vector<Gpu> nvidia_gpus() {
  struct NvmlMemory {
    unsigned long long total, free, used;
  };
  constexpr int success = 0;
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {};
  auto* const start = symbol<int()>(library, "nvmlInit_v2");
  auto* const get_device = symbol<int(unsigned, void**)>(library, "nvmlDeviceGetHandleByIndex_v2");
  auto* const get_name = symbol<int(void*, char*, unsigned)>(library, "nvmlDeviceGetName");
  auto* const get_memory = symbol<int(void*, NvmlMemory*)>(library, "nvmlDeviceGetMemoryInfo");
  auto* const stop = symbol<int()>(library, "nvmlShutdown");
  if (!start || !get_device || !get_name || !get_memory || !stop || start() != success) return {};

  std::vector<Gpu> gpus;
  void* device = nullptr;
  for (unsigned index = 0; get_device(index, &device) == success; ++index) {
    std::array<char, 96> name{};
    NvmlMemory video_memory{};
    if (get_name(device, name.data(), name.size()) == success && get_memory(device, &video_memory) == success)
      gpus.push_back({.name = name.data(), .total_bytes = video_memory.total, .free_bytes = video_memory.free});
  }
  stop();
  return gpus;
}

bool has_nvidia_gpu(const fs::path& system_root) {
  std::error_code unknown;
  for (const fs::path& device : fs::directory_iterator(system_root / "sys/bus/pci/devices", unknown)) {
    if (first_line(device / "vendor") == "0x10de" && first_line(device / "class").starts_with("0x03")) return true;
  }
  // WSL shows no GPU on its bus, only the driver's library.
  return fs::exists(system_root / "usr/lib/wsl/lib/libcuda.so.1", unknown);
}

bool on_battery(const fs::path& system_root) {
  std::error_code no_supplies;
  for (const fs::path& supply : fs::directory_iterator(system_root / "sys/class/power_supply", no_supplies)) {
    // A wireless mouse has a battery too, with the scope "Device".
    if (first_line(supply / "type") == "Battery" && first_line(supply / "scope") != "Device" &&
        first_line(supply / "status") == "Discharging")
      return true;
  }
  return false;
}
}  // namespace support
